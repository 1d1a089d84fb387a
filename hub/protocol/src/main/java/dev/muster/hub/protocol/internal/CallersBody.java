package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.ServiceCallers;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The answer to {@code GET /v1/services/{service}/callers}. */
public record CallersBody(List<ServiceCallers.Follower> callers, int total, String toJson) implements ServiceCallers {
    record Follower(String name, String protocol, String state, Optional<Duration> forgottenIn)
            implements ServiceCallers.Follower {}

    public static CallersBody read(JsonValue json) {
        return new CallersBody(
                json.get("callers").list(CallersBody::follower),
                json.get("total").intValue(),
                json.toJson());
    }

    private static ServiceCallers.Follower follower(JsonValue json) {
        return new Follower(
                json.get("name").string(),
                json.get("protocol").string(),
                json.get("state").string(),
                json.get("forgotten_in_ms").optional(millis -> Duration.ofMillis(millis.longValue())));
    }
}
