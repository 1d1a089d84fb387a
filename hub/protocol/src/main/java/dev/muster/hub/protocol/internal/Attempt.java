package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.internal.Uuids;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Lets a registrant whose answer was lost register again: its secret key, and a number that rises with each try. */
public record Attempt(UUID key, long number) {
    void addTo(Map<String, @Nullable Object> tree) {
        tree.put("attempt_key", key);
        tree.put("attempt", number);
    }

    static @Nullable Attempt read(JsonValue body) {
        if (body.get("attempt").tree() != null && body.get("attempt_key").tree() == null) {
            throw body.get("attempt_key").mustBe("a UUID, if there is an \"attempt\"");
        }
        return body.get("attempt_key")
                .optional(
                        key -> new Attempt(Uuids.read(key), body.get("attempt").longValue()))
                .orElse(null);
    }

    @Override
    public String toString() {
        return "Attempt[" + number + "]";
    }
}
