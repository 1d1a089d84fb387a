package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.Check;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A check as an object, or as just its target. */
public final class CheckBody {
    public static final List<String> FIELDS =
            List.of("target", "interval_ms", "timeout_ms", "failures", "successes", "insecure");

    private CheckBody() {}

    public static Object tree(Check check) {
        Map<String, @Nullable Object> tree = Json.object("target", check.target(), "insecure", check.isInsecure());
        tree.putAll(Json.object(
                "interval_ms",
                check.interval().toMillis(),
                "timeout_ms",
                check.timeout().toMillis()));
        tree.putAll(Json.object("failures", check.failures(), "successes", check.successes()));
        return tree;
    }

    public static Check read(JsonValue json) {
        if (json.tree() instanceof String target) {
            return Check.of(target);
        }
        Check usual = Check.of(json.get("target").string());
        return usual.withInterval(
                        json.get("interval_ms").optional(CheckBody::millis).orElse(usual.interval()))
                .withTimeout(json.get("timeout_ms").optional(CheckBody::millis).orElse(usual.timeout()))
                .withThresholds(
                        json.get("failures").optional(JsonValue::intValue).orElse(usual.failures()),
                        json.get("successes").optional(JsonValue::intValue).orElse(usual.successes()))
                .withInsecure(json.get("insecure").optional(JsonValue::bool).orElse(false));
    }

    private static Duration millis(JsonValue json) {
        return Duration.ofMillis(json.longValue());
    }
}
