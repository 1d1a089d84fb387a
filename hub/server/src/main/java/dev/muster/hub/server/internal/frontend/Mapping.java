package dev.muster.hub.server.internal.frontend;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.Origin;
import io.netty.handler.codec.http.HttpRequest;
import java.net.InetAddress;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** How the catalog's names and endpoints correspond to those of foreign protocols. */
public final class Mapping {
    /** The metadata key for tags, with commas between them, and {@code \,} for a comma within one. */
    public static final String TAGS = "tags";

    private static final Pattern TAG_END = Pattern.compile("(?<!\\\\),");
    private static final Pattern IN_NAMESPACE = Pattern.compile("/ns/([^/?&#]+)(/.*)");

    private Mapping() {}

    /** Other protocols cannot say "listed, but never to be called". */
    public static boolean isCallable(Member member) {
        return member.isListed()
                && member.endpoint().weight() > 0
                && member.endpoint().port() > 0;
    }

    /** Its IP address, if that is known without a lookup. */
    public static Optional<InetAddress> ipOf(Member member) {
        String host = member.endpoint().host();
        return host.equals("localhost")
                ? Hosts.literal("127.0.0.1")
                : Hosts.literal(host)
                        .or(() -> member.origin().flatMap(Origin::ip).flatMap(Hosts::literal));
    }

    public static List<String> tagsOf(Endpoint endpoint) {
        return TAG_END.splitAsStream(endpoint.metadata().getOrDefault(TAGS, ""))
                .map(tag -> tag.replace("\\,", ",").strip())
                .filter(tag -> !tag.isEmpty())
                .toList();
    }

    public static String joinTags(List<String> tags) {
        return tags.stream().map(tag -> tag.replace(",", "\\,")).collect(Collectors.joining(","));
    }

    /** The pairs that others may see, without Muster's own. */
    public static Map<String, String> publicMetadata(Endpoint endpoint) {
        Map<String, String> pairs = new TreeMap<>(endpoint.metadata());
        pairs.keySet().removeIf(key -> key.startsWith("muster."));
        return pairs;
    }

    /** An endpoint with as many of the pairs as its limits allow. Those that decide routing go first, and then the shortest. */
    public static Endpoint withWhatFits(Endpoint endpoint, Map<String, String> metadata) {
        Set<String> routing = Set.of("zone", "secure", "version", TAGS);
        List<Map.Entry<String, String>> pairs = metadata.entrySet().stream()
                .filter(pair -> !pair.getKey().startsWith("muster."))
                .sorted(Comparator.<Map.Entry<String, String>, Boolean>comparing(
                                pair -> !routing.contains(pair.getKey()))
                        .thenComparingInt(
                                pair -> pair.getKey().length() + pair.getValue().length())
                        .thenComparing(Map.Entry::getKey))
                .limit(64)
                .toList();
        Endpoint fitted = endpoint;
        for (Map.Entry<String, String> pair : pairs) {
            try {
                fitted = fitted.withMetadata(pair.getKey(), pair.getValue());
            } catch (MalformedException doesNotFit) {
                // Its own frontend still shows it.
            }
        }
        return fitted;
    }

    /** An endpoint at a host that a registrant gave, which callers must be able to dial. */
    public static Endpoint at(String host, int port) {
        Rules.checkHost(host);
        if (Hosts.isWildcard(host)) {
            throw new MalformedException(
                    "the host " + host + " is a wildcard: register the address that callers can dial");
        }
        return Endpoint.of(host, port);
    }

    /** Turns a target of {@code /ns/NAME/PATH} into {@code /PATH?namespace=NAME}, since these clients let only a prefix be set. */
    public static void moveNamespaceToQuery(HttpRequest request) {
        if (request.uri().startsWith("/ns/")) {
            Matcher parts = IN_NAMESPACE.matcher(request.uri());
            if (parts.matches()) {
                request.setUri(withNamespace(requireNonNull(parts.group(2)), requireNonNull(parts.group(1))));
            }
        }
    }

    /** It goes first, so that it outranks one that the target has. */
    public static String withNamespace(String target, String encodedName) {
        int query = target.indexOf('?');
        return (query < 0 ? target : target.substring(0, query)) + "?" + Wire.NAMESPACE + "=" + encodedName
                + (query < 0 ? "" : "&" + target.substring(query + 1));
    }
}
