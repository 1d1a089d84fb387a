package dev.muster.discovery.internal.net;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the address that peers are told to dial. It is never a wildcard or port 0.
 *
 * @param port 0 for the port that was bound
 * @param network an interface's name or a CIDR range
 */
public record Advertising(
        @Nullable String host, int port, @Nullable String network) {
    private static final Pattern CIDR = Pattern.compile("(.+)/([0-9]{1,3})");

    public record Choice(Endpoint endpoint, String reason) {}

    public Choice choose(InetAddress bound, int boundPort, Supplier<List<Nic>> machine) throws IOException {
        if (host != null) {
            return new Choice(Endpoint.of(Hosts.check(host), port == 0 ? boundPort : port), "it was set");
        }
        if (!bound.isAnyLocalAddress()) {
            return new Choice(Endpoint.of(new Nic("", bound).ip(), boundPort), "it is the bind address");
        }
        List<Nic> nics = machine.get();
        Nic chosen = nics.stream()
                .filter(this::isWanted)
                .min(Comparator.comparingInt(Nic::rank).thenComparing(Nic::name))
                .orElseThrow(() -> new IOException("no address to advertise" + (network == null ? "" : " on " + network)
                        + " among "
                        + nics.stream().map(nic -> nic.name() + " " + nic.ip()).toList()));
        String reason = network == null ? "it is the likeliest interface, " + chosen.name() : "it is on " + network;
        return new Choice(Endpoint.of(chosen.ip(), boundPort), reason);
    }

    private boolean isWanted(Nic nic) {
        if (network == null) {
            return true;
        }
        Matcher range = CIDR.matcher(network);
        return range.matches()
                ? Hosts.literal(requireNonNull(range.group(1)))
                        .filter(base -> nic.isIn(base, Integer.parseInt(range.group(2))))
                        .isPresent()
                : nic.name().equals(network);
    }
}
