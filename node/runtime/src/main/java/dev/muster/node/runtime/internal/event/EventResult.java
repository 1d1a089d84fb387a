package dev.muster.node.runtime.internal.event;

import dev.muster.discovery.internal.json.JsonValue;
import org.jspecify.annotations.Nullable;

/** How an event ended: with a poison's reason, or none if it was triggered. */
record EventResult(@Nullable String poison) {
    static final EventResult TRIGGERED = new EventResult(null);
    private static final int MAX_REASON_CHARS = 1024;

    static EventResult poisoned(String reason) {
        return new EventResult(reason.substring(0, Math.min(reason.length(), MAX_REASON_CHARS)));
    }

    static EventResult read(JsonValue message) {
        return message.get("poisoned")
                .optional(JsonValue::string)
                .map(EventResult::poisoned)
                .orElse(TRIGGERED);
    }

    boolean isTriggered() {
        return poison == null;
    }
}
