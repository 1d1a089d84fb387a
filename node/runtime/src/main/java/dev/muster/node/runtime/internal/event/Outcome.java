package dev.muster.node.runtime.internal.event;

import dev.muster.discovery.internal.json.JsonValue;
import org.jspecify.annotations.Nullable;

/** How an event ended: with a poison's reason, or none if it was triggered. */
record Outcome(@Nullable String poison) {
    static final Outcome TRIGGERED = new Outcome(null);
    private static final int MAX_REASON_CHARS = 1024;

    static Outcome poisoned(String reason) {
        return new Outcome(reason.substring(0, Math.min(reason.length(), MAX_REASON_CHARS)));
    }

    static Outcome read(JsonValue message) {
        return message.get("poisoned")
                .optional(JsonValue::string)
                .map(Outcome::poisoned)
                .orElse(TRIGGERED);
    }

    boolean isTriggered() {
        return poison == null;
    }
}
