package dev.muster.hub.server.internal.config;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import dev.muster.discovery.internal.text.TextFiles;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.hub.protocol.internal.Members;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.runtime.TcpTransport;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the values of settings. A number or a boolean may be text, which is how flags, the environment and templates give them. */
final class SettingReaders {
    private SettingReaders() {}

    private static String text(JsonValue json) {
        return json.tree() instanceof String string ? string.strip() : json.toJson();
    }

    private static boolean isOff(JsonValue json) {
        return text(json).matches("(?i)off|false");
    }

    /** @param orElse ends the error message, by naming what else the value may be */
    static int number(JsonValue json, int min, int max, String orElse) {
        String text = text(json);
        if (!text.matches("[0-9]{1,10}") || Long.parseLong(text) < min || Long.parseLong(text) > max) {
            throw json.mustBe("a whole number from " + min + " to " + max + orElse);
        }
        return Integer.parseInt(text);
    }

    static Duration millis(JsonValue json, int min) {
        return Duration.ofMillis(number(json, min, Integer.MAX_VALUE, ""));
    }

    static Optional<Integer> portOrOff(JsonValue json) {
        return isOff(json) ? Optional.empty() : Optional.of(number(json, 0, 65_535, ", or off"));
    }

    static boolean flag(JsonValue json) {
        if (!text(json).matches("(?i)true|false")) {
            throw json.mustBe("true or false");
        }
        return Boolean.parseBoolean(text(json));
    }

    static TlsMode tlsMode(JsonValue json) {
        return switch (text(json).toLowerCase(Locale.ROOT)) {
            case "off", "false" -> TlsMode.OFF;
            case "on", "true" -> TlsMode.ON;
            case "optional" -> TlsMode.OPTIONAL;
            case "required" -> TlsMode.REQUIRED;
            default -> throw json.mustBe("off, on, or for client certificates optional or required");
        };
    }

    static String ipAddress(JsonValue json) {
        if (Hosts.literal(text(json)).filter(ip -> !ip.isMulticastAddress()).isEmpty()) {
            throw json.mustBe("an IP address such as 127.0.0.1, 0.0.0.0 or ::1");
        }
        return json.string().strip();
    }

    static String advertised(JsonValue json) {
        if (json.string().isBlank()) {
            throw json.mustBe("a host");
        }
        json.parsed(text -> TcpTransport.builder().advertise(text.strip()));
        return text(json);
    }

    static Path path(JsonValue json) {
        if (json.string().isBlank()) {
            throw json.mustBe("a file's path");
        }
        return json.parsed(text -> TextFiles.path(text.strip()));
    }

    static Optional<Path> pathOrOff(JsonValue json) {
        return isOff(json) ? Optional.empty() : Optional.of(path(json));
    }

    static StoreSetting store(String given) {
        String store = given.strip();
        if (store.matches("(?i)memory:?")) {
            return new StoreSetting.Memory();
        }
        if (store.equalsIgnoreCase("disk")) {
            return new StoreSetting.Disk();
        }
        if (!store.contains("://")) {
            throw new MalformedException("a store is disk, memory, or a URI such as etcd://HOST:PORT/PREFIX");
        }
        return new StoreSetting.Remote(RegistryUri.parse(store));
    }

    static String memberName(JsonValue json) {
        return Members.checkName(text(json));
    }

    /** Takes a map of names to addresses, a list of {@code NAME=HOST:PORT}, or those with commas. */
    static SortedMap<String, Endpoint> members(JsonValue json) {
        List<String> items = switch (json.tree()) {
            case Map<?, ?> map ->
                json.map(JsonValue::string).entrySet().stream()
                        .map(String::valueOf)
                        .toList();
            case List<?> list -> json.list(JsonValue::string);
            case null, default -> List.of(json.string().split(",", -1));
        };
        SortedMap<String, Endpoint> members = new TreeMap<>();
        items.stream().filter(item -> !item.isBlank()).map(Members::parse).forEach(member -> {
            if (members.containsKey(member.getKey()) || members.containsValue(member.getValue())) {
                throw new MalformedException("the member " + member.getKey() + " repeats a name or an address");
            }
            members.put(member.getKey(), member.getValue());
        });
        if (members.isEmpty() || members.size() > Members.MAX) {
            throw json.mustBe("1 to " + Members.MAX + " members, each as NAME=HOST:PORT");
        }
        return Collections.unmodifiableSortedMap(members);
    }

    /** Takes a list, or text with commas. */
    static String label(JsonValue json) {
        if (!text(json).matches("[A-Za-z0-9_-]{1,63}")) {
            throw json.mustBe("1 to 63 of A-Z a-z 0-9 _ -");
        }
        return text(json).toLowerCase(Locale.ROOT);
    }

    static Set<String> namespaces(JsonValue json) {
        return words(
                json,
                "namespaces",
                text -> Stream.of(text.split(",", -1))
                        .map(String::strip)
                        .map(Wire::checkNamespace)
                        .toList());
    }

    static Set<String> hostNames(JsonValue json) {
        return words(json, "host names", SettingReaders::splitHostNames);
    }

    /** A list, or one text with commas. */
    private static Set<String> words(JsonValue json, String what, Function<String, List<String>> split) {
        if (!(json.tree() instanceof List || json.tree() instanceof String)) {
            throw json.mustBe("a list of " + what);
        }
        List<JsonValue> items = json.tree() instanceof List ? json.list(item -> item) : List.of(json);
        return items.stream().flatMap(item -> item.parsed(split).stream()).collect(Collectors.toUnmodifiableSet());
    }

    private static List<String> splitHostNames(String text) {
        return Stream.of(text.split(",", -1))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .map(SettingReaders::hostName)
                .toList();
    }

    private static String hostName(String name) {
        if (!Hosts.isValid(name)) {
            throw new MalformedException(
                    Text.quote(name) + " must be a host name such as hub.example, with no scheme, port or wildcard");
        }
        return Hosts.withoutDot(Hosts.canonical(name));
    }
}
