package dev.muster.frontends.consul.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.internal.catalog.CheckFailure;
import dev.muster.hub.server.internal.catalog.Cordon;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.frontend.Mapping;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A member of any protocol, in Consul's terms. */
record Entry(Member member, ServiceDefinition service, boolean isOwn) {
    static Entry of(ServiceKey key, Member member) {
        return ServiceDefinition.of(member)
                .map(own -> new Entry(member, own, true))
                .orElseGet(() -> {
                    Endpoint endpoint = member.endpoint();
                    Map<String, String> meta = Mapping.publicMetadata(endpoint);
                    meta.remove(Mapping.TAGS);
                    ServiceDefinition service = new ServiceDefinition(
                            endpoint.host(),
                            endpoint.id(),
                            key.name(),
                            endpoint.host(),
                            endpoint.port(),
                            Mapping.tagsOf(endpoint),
                            meta,
                            endpoint.weight(),
                            endpoint.weight(),
                            List.of());
                    return new Entry(member, service, false);
                });
    }

    static Stream<Entry> in(ServiceSnapshot snapshot) {
        return snapshot.members().stream().map(member -> of(snapshot.key(), member));
    }

    /**
     * Spring calls whatever it is shown, so what is cordoned or has no weight is left out. Only a service whose own check fails
     * is shown as critical, as Consul shows it.
     */
    boolean isShown() {
        return isOwn
                ? member.exclusion()
                        .map(why -> why instanceof CheckFailure)
                        .orElse(weight() > 0 || service.status() == Status.WARNING)
                : Mapping.isCallable(member);
    }

    /** With a split applied. */
    int weight() {
        return member.endpoint().weight();
    }

    Optional<Cordon> cordon() {
        return member.exclusion().filter(Cordon.class::isInstance).map(Cordon.class::cast);
    }

    boolean hasTags(List<String> wanted) {
        return wanted.stream().allMatch(tag -> service.tags().stream().anyMatch(tag::equalsIgnoreCase));
    }
}
