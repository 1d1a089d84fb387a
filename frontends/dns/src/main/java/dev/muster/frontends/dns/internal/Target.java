package dev.muster.frontends.dns.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.frontend.Mapping;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.xbill.DNS.Name;
import org.xbill.DNS.TextParseException;

/** An endpoint as DNS can show it. It has an address or, failing that, a name. */
record Target(@Nullable InetAddress ip, @Nullable Name name, int port, int weight, Set<String> tags) {
    private static final Function<ServiceSnapshot, List<Target>> OF_SNAPSHOT = Target::allIn;

    static List<Target> of(ServiceSnapshot snapshot, Optional<String> tag) {
        List<Target> all = snapshot.encoded(OF_SNAPSHOT);
        return tag.isEmpty()
                ? all
                : all.stream().filter(target -> target.tags.contains(tag.get())).toList();
    }

    private static Stream<Target> of(Member member) {
        Endpoint endpoint = member.endpoint();
        InetAddress ip = Mapping.ipOf(member).orElse(null);
        Set<String> tags = Mapping.tagsOf(endpoint).stream()
                .map(tag -> tag.toLowerCase(Locale.ROOT))
                .collect(Collectors.toUnmodifiableSet());
        try {
            return Stream.of(new Target(
                    ip,
                    ip == null ? Name.fromString(endpoint.host(), Name.root) : null,
                    endpoint.port(),
                    endpoint.weight(),
                    tags));
        } catch (TextParseException tooLongForDns) {
            return Stream.empty();
        }
    }

    /**
     * Up to {@code most} of them, in a random order in which each comes first as often as its weight says. That is all that an
     * A record can show of a weight.
     */
    static List<Target> shuffled(List<Target> targets, int most) {
        record Drawn(double key, Target target) {}
        Random random = ThreadLocalRandom.current();
        int start = random.nextInt(targets.size());
        Drawn[] drawn = new Drawn[Math.min(most, targets.size())];
        for (int i = 0; i < drawn.length; i++) {
            Target target = targets.get((start + i) % targets.size());
            drawn[i] = new Drawn(random.nextExponential() / target.weight, target);
        }
        Arrays.sort(drawn, Comparator.comparingDouble(Drawn::key));
        return Stream.of(drawn).map(Drawn::target).toList();
    }

    private static List<Target> allIn(ServiceSnapshot snapshot) {
        return snapshot.members().stream()
                .filter(Mapping::isCallable)
                .flatMap(Target::of)
                .toList();
    }
}
