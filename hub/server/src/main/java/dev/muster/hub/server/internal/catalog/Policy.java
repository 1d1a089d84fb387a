package dev.muster.hub.server.internal.catalog;

import dev.muster.discovery.Endpoint;
import java.util.Collection;
import java.util.List;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The rules of one service, which say of each member whether it is listed and at what weight. */
record Policy(List<Cordon> cordons, @Nullable Split split) {
    static final Policy NONE = new Policy(List.of(), null);

    static Policy of(ServiceKey service, List<Cordon> ofNamespace, @Nullable Split split) {
        return new Policy(
                ofNamespace.stream()
                        .filter(cordon -> cordon.selector().covers(service.name()))
                        .toList(),
                split);
    }

    /** Only for a service that has no split, where no member depends on another. */
    Member apply(Member member) {
        return member.with(member.registered().weight(), exclusionOf(member));
    }

    private @Nullable Exclusion exclusionOf(Member member) {
        for (Cordon cordon : cordons) {
            if (cordon.selector().matches(member.registered())
                    && (member.kind() == Member.Kind.FOREIGN || !cordon.isProviders())) {
                return cordon;
            }
        }
        return member.failure;
    }

    /** Keeps the order, and each member that does not change. */
    List<Member> applyToAll(Collection<Member> members) {
        if (split == null) {
            return members.stream().map(this::apply).toList();
        }
        Split rule = split;
        List<Endpoint> available = members.stream()
                .filter(member -> exclusionOf(member) == null)
                .map(Member::registered)
                .filter(endpoint -> endpoint.weight() > 0)
                .toList();
        boolean switchesOff = rule.isSwitch() && !available.stream().allMatch(rule::switchesOff);
        ToIntFunction<Endpoint> weights = SplitWeights.of(rule, available);
        return members.stream()
                .map(member -> {
                    Endpoint endpoint = member.registered();
                    Exclusion exclusion = exclusionOf(member);
                    if (exclusion == null && switchesOff && rule.switchesOff(endpoint)) {
                        exclusion = rule;
                    }
                    return member.with(exclusion == null ? weights.applyAsInt(endpoint) : endpoint.weight(), exclusion);
                })
                .toList();
    }
}
