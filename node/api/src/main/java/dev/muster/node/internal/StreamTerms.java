package dev.muster.node.internal;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The flow-control settings that a stream's reader gives one producer, in a ticket or in the answer to an attach.
 *
 * @param path the key of the data path
 * @param credit the frames that any producer may have unread
 * @param wideCredit the frames that a producer may have unread if it also keeps to {@code bytes}, as only Muster does
 */
public record StreamTerms(
        String path, Duration heartbeat, long session, int credit, int wideCredit, int bytes, int lane) {
    public static final int MAX_CREDIT = 65_536;
    public static final int DEFAULT_BYTES = 1 << 20;
    public static final Duration DEFAULT_HEARTBEAT = Duration.ofSeconds(5);

    public static StreamTerms read(JsonValue json) {
        int credit = credit(json.get("initial_credit"));
        int bytes = count(json.get("slot_byte_budget"));
        return new StreamTerms(
                json.get("streaming_transport_key").string(),
                json.get("heartbeat_interval_ms")
                        .optional(millis -> Duration.ofMillis(millis.longValue()))
                        .orElse(DEFAULT_HEARTBEAT),
                json.get("routing_session_id").optional(Handles::unsigned).orElse(0L),
                credit,
                Math.max(credit, credit(json.get("wide_credit"))),
                bytes == 0 ? DEFAULT_BYTES : bytes,
                count(json.get("lane")));
    }

    private static int credit(JsonValue json) {
        return Math.min(count(json), MAX_CREDIT);
    }

    private static int count(JsonValue json) {
        return (int) Math.min(json.optional(JsonValue::longValue).orElse(0L), Integer.MAX_VALUE);
    }

    public Map<String, @Nullable Object> tree() {
        return Json.object(
                "streaming_transport_key", path,
                "heartbeat_interval_ms", heartbeat.toMillis(),
                "routing_session_id", Handles.unsigned(session),
                "initial_credit", credit,
                "slot_byte_budget", bytes,
                "lane", lane,
                "wide_credit", wideCredit);
    }
}
