package dev.muster.frontends.consul.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.JsonValue;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A JSON object as Consul reads one: keys in any case and with any underscores, and a null or empty value as none. */
record Fields(JsonValue object, Map<String, JsonValue> byKey) {
    static Fields of(JsonValue object) {
        Map<String, JsonValue> byKey = new HashMap<>();
        object.map(value -> value).forEach((key, value) -> {
            if (!isEmpty(value.tree())) {
                byKey.put(fold(key), value);
            }
        });
        return new Fields(object, byKey);
    }

    private static boolean isEmpty(@Nullable Object value) {
        return value == null || List.of("", 0, false, List.of(), Map.of()).contains(value);
    }

    private static String fold(String key) {
        return key.replace("_", "").toLowerCase(Locale.ROOT);
    }

    Optional<JsonValue> get(String key) {
        return Optional.ofNullable(byKey.get(fold(key)));
    }

    Optional<String> text(String key) {
        return get(key).map(JsonValue::string);
    }

    int number(String key, int min, int max, int otherwise) {
        return get(key).map(value -> (int) value.longValue(min, max)).orElse(otherwise);
    }

    /** Text, or a number of nanoseconds. */
    Optional<Duration> duration(String key) {
        return get(key).map(value -> value.tree() instanceof String
                        ? value.parsed(GoDuration::parse)
                        : Duration.ofNanos(value.longValue()))
                .filter(Duration::isPositive);
    }

    /** Throws if one of these is given, since to ignore it would change what the sender meant. */
    void refuse(String why, String... keys) {
        for (String key : keys) {
            if (get(key).isPresent()) {
                throw new MalformedException(key + " is not supported: " + why);
            }
        }
    }
}
