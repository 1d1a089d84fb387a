package dev.muster.hub.server.internal.checks;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.Check;
import dev.muster.hub.server.internal.health.CheckUrl;
import java.net.InetAddress;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Where a check may go. Whoever may add an endpoint must not be able to have the hub fetch from its own machine's cloud. */
public final class CheckTargets {
    /** The clouds' metadata services that are not link-local. */
    private static final Set<String> METADATA = Set.of("fd00:ec2::254", "fd20:ce::254", "100.100.100.200");

    private CheckTargets() {}

    /** Throws {@link MalformedException} unless the check is of the endpoint's own host, and that may be dialled as far as is known. */
    public static void validate(Check check, Endpoint endpoint) {
        if (!check.isTcp()) {
            if (!check.target().matches("(?is)\\s*https?://.+")) {
                throw new MalformedException("the check " + Text.quote(check.toString())
                        + " must be tcp, or a URL such as http://" + endpoint.address() + "/health");
            }
            CheckUrl url = CheckUrl.parse(check.target(), endpoint.host());
            if (!url.login().isEmpty()) {
                throw new MalformedException("a check's URL has no user or password, since the hub stores no secrets");
            }
            if (!Hosts.withoutDot(url.server().host()).equals(Hosts.withoutDot(endpoint.host()))) {
                throw new MalformedException("a check goes only to its endpoint's own host, " + endpoint.host()
                        + ", and not to " + url.server().host());
            }
        }
        if (check.isInsecure() && !url(check, endpoint).map(CheckUrl::tls).orElse(false)) {
            throw new MalformedException("only the check of an https URL can be insecure");
        }
        if (Hosts.literal(endpoint.host()).filter(address -> !mayDial(address)).isPresent()) {
            throw new MalformedException(refusal(endpoint.host()));
        }
    }

    /** The URL, with the host as the endpoint spells it; empty for TCP. */
    static Optional<CheckUrl> url(Check check, Endpoint endpoint) {
        return Optional.of(check)
                .filter(each -> !each.isTcp())
                .map(each -> CheckUrl.parse(each.target(), endpoint.host()))
                .map(url -> new CheckUrl(
                        url.tls(), "", Endpoint.of(endpoint.host(), url.server().port()), url.target()));
    }

    static String refusal(String host) {
        return "the hub does not check " + host
                + ", which is a link-local, multicast or metadata address, or loopback for a remote registrant";
    }

    static boolean mayDial(InetAddress address) {
        return Stream.concat(Stream.of(address), embeddedIpv4(address).stream())
                .noneMatch(each -> each.isLinkLocalAddress()
                        || each.isMulticastAddress()
                        || each.isAnyLocalAddress()
                        || METADATA.contains(
                                Hosts.canonical(each.getHostAddress().replaceFirst("%.*", ""))));
    }

    /** A gateway turns an address under {@code 64:ff9b::/32} or {@code ::/80} into the IPv4 address at its end. */
    private static Optional<InetAddress> embeddedIpv4(InetAddress address) {
        String hex = HexFormat.of().formatHex(address.getAddress());
        if (hex.length() != 32 || !(hex.startsWith("0064ff9b") || hex.startsWith("0".repeat(16)))) {
            return Optional.empty();
        }
        byte[] bytes = address.getAddress();
        return Hosts.literal(IntStream.range(12, 16)
                .mapToObj(i -> String.valueOf(bytes[i] & 0xFF))
                .collect(Collectors.joining(".")));
    }
}
