package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.HubHistory;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The answer to {@code GET /v1/history}. */
public record HistoryBody(List<HubHistory.Event> events, String toJson) implements HubHistory {
    record Event(
            Instant time,
            String kind,
            Optional<String> service,
            Optional<String> id,
            Optional<String> address,
            Optional<String> by,
            Optional<String> detail,
            Optional<String> reason)
            implements HubHistory.Event {}

    public static HistoryBody read(JsonValue json) {
        return new HistoryBody(json.get("events").list(HistoryBody::event), json.toJson());
    }

    private static HubHistory.Event event(JsonValue json) {
        Function<String, Optional<String>> text = field -> json.get(field).optional(JsonValue::string);
        return new Event(
                RulesBody.instant(json.get("time_ms")),
                json.get("kind").string(),
                text.apply("service"),
                text.apply("id"),
                text.apply("address"),
                text.apply("by"),
                text.apply("detail"),
                text.apply("reason"));
    }
}
