package dev.muster.frontends.dns.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.frontend.Mapping;
import java.net.InetAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Name;
import org.xbill.DNS.SOARecord;
import org.xbill.DNS.TextParseException;

/** One of the zones, and how it names endpoints. Thread-safe. */
final class Zone {
    final Name apex;

    /** The name under which SRV targets spell out their addresses. */
    final Name addresses;

    private final Function<ServiceSnapshot, List<Target>> targets = this::allIn;

    Zone(Name apex, Name addresses) {
        this.apex = apex;
        this.addresses = addresses;
    }

    /** Its minimum of 0 keeps resolvers from remembering that a service had no endpoint. */
    SOARecord soa() {
        return new SOARecord(apex, DClass.IN, 0, apex, apex, 1, 3600, 600, 86_400, 0);
    }

    List<Target> targets(ServiceSnapshot snapshot, Optional<String> tag) {
        List<Target> all = snapshot.encoded(targets);
        return tag.isEmpty()
                ? all
                : all.stream()
                        .filter(target -> target.tags().contains(tag.get()))
                        .toList();
    }

    private List<Target> allIn(ServiceSnapshot snapshot) {
        return snapshot.members().stream()
                .filter(Mapping::isCallable)
                .flatMap(this::targetOf)
                .toList();
    }

    private Stream<Target> targetOf(Member member) {
        Endpoint endpoint = member.endpoint();
        InetAddress ip = Mapping.ipOf(member).orElse(null);
        Set<String> tags = Mapping.tagsOf(endpoint).stream()
                .map(tag -> tag.toLowerCase(Locale.ROOT))
                .collect(Collectors.toUnmodifiableSet());
        try {
            Name host = ip == null
                    ? Name.fromString(endpoint.host(), Name.root)
                    : Name.fromString(HexFormat.of().formatHex(ip.getAddress()), addresses);
            return Stream.of(new Target(ip, host, endpoint.port(), endpoint.weight(), tags));
        } catch (TextParseException tooLongForDns) {
            return Stream.empty();
        }
    }
}
