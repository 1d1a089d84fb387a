package dev.muster.hub.server.internal.config;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The value of {@code allowed_hosts}. */
public record AllowedHosts(Set<String> names) {
    static final AllowedHosts NONE = new AllowedHosts(Set.of());

    /** Takes a list, or text with commas, which is how a flag and the environment give one. */
    static AllowedHosts read(JsonValue json) {
        if (!(json.tree() instanceof List || json.tree() instanceof String)) {
            throw json.mustBe("a list of host names");
        }
        List<JsonValue> items = json.tree() instanceof List ? json.list(item -> item) : List.of(json);
        return new AllowedHosts(items.stream()
                .flatMap(item -> item.parsed(AllowedHosts::split).stream())
                .collect(Collectors.toUnmodifiableSet()));
    }

    private static List<String> split(String text) {
        return Stream.of(text.split(",", -1))
                .map(String::strip)
                .filter(name -> !name.isEmpty())
                .map(AllowedHosts::check)
                .toList();
    }

    private static String check(String name) {
        if (!Hosts.isValid(name)) {
            throw new MalformedException(
                    Text.quote(name) + " must be a host name such as hub.example, with no scheme, port or wildcard");
        }
        return Hosts.withoutDot(Hosts.canonical(name));
    }
}
