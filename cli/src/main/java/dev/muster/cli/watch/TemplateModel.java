package dev.muster.cli.watch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.net.Hosts;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** What a template can name. Whatever a registrant wrote is made one plain word here, so no kind of tag can print it raw. */
final class TemplateModel {
    private static final Pattern UNSAFE = Pattern.compile("[^A-Za-z0-9._:/@+-]|(?<=[./])[./]|:$");
    private static final Pattern UNSAFE_IN_NAME = Pattern.compile("[^A-Za-z0-9._:-]");
    private static final int MAX_NAME_CHARS = 64;
    private static final int HAPROXY_MAX_WEIGHT = 256;

    /** Any key may be asked for, or one endpoint that lacked it would stop the whole file. */
    record Metadata(Map<String, String> pairs) {
        String get(String key) {
            return word(pairs.getOrDefault(key, ""));
        }

        @Override
        public String toString() {
            return "";
        }
    }

    private TemplateModel() {}

    static Map<String, Object> of(List<ServiceList> lists) {
        Map<String, Object> byName = new LinkedHashMap<>();
        lists.forEach(list -> byName.put(list.service(), service(list)));
        Map<String, Object> root = new HashMap<>(Map.of("services", List.copyOf(byName.values()), "by_name", byName));
        if (lists.size() == 1) {
            root.putAll(service(lists.getFirst()));
        }
        return root;
    }

    private static Map<String, Object> service(ServiceList list) {
        List<Endpoint> callable = list.update().endpoints().stream()
                .filter(endpoint -> endpoint.port() > 0 && endpoint.weight() > 0)
                .toList();
        int heaviest = callable.stream().mapToInt(Endpoint::weight).max().orElse(0);
        return Map.of(
                "service", list.service(),
                "endpoints",
                        callable.stream()
                                .map(endpoint -> endpoint(endpoint, heaviest))
                                .toList());
    }

    private static Map<String, Object> endpoint(Endpoint endpoint, int heaviest) {
        // An address may hold two colons in a row, or end in one.
        String host = UNSAFE_IN_NAME.matcher(endpoint.host()).replaceAll(TemplateModel::percentEncode);
        int scaled = endpoint.weight() * HAPROXY_MAX_WEIGHT / Math.max(heaviest, HAPROXY_MAX_WEIGHT);
        return Map.of(
                "id", word(endpoint.id()),
                "name", name(endpoint.id()),
                "host", host,
                "port", endpoint.port(),
                "address", Hosts.address(host, endpoint.port()),
                "weight", endpoint.weight(),
                "weight_256", Math.max(1, scaled),
                "secure", Boolean.parseBoolean(endpoint.metadata().get("secure")),
                "metadata", new Metadata(endpoint.metadata()));
    }

    /** Percent-encodes all that could end a word, a quote or a line, begin a comment or a variable, or climb out of a path. */
    static String word(String text) {
        return UNSAFE.matcher(text).replaceAll(TemplateModel::percentEncode);
    }

    private static String percentEncode(MatchResult unsafe) {
        return HexFormat.of()
                .withPrefix("%")
                .withUpperCase()
                .formatHex(unsafe.group().getBytes(UTF_8));
    }

    /** For programs that allow few characters in a server's name, and refuse two servers with the same one. */
    private static String name(String id) {
        if (id.length() <= MAX_NAME_CHARS
                && !id.contains("_")
                && !UNSAFE_IN_NAME.matcher(id).find()) {
            return id;
        }
        String start = UNSAFE_IN_NAME.matcher(id).replaceAll("_");
        return start.substring(0, Math.min(start.length(), MAX_NAME_CHARS / 4)) + "_"
                + UUID.nameUUIDFromBytes(id.getBytes(UTF_8));
    }
}
