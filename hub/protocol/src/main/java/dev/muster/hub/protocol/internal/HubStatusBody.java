package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.Json;
import dev.muster.discovery.internal.JsonValue;
import dev.muster.discovery.internal.Text;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.node.internal.Uuids;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The answer to {@code GET /v1/status}. */
public record HubStatusBody(
        UUID hubId,
        boolean ready,
        Duration uptime,
        String store,
        String continuity,
        String locking,
        int registrations,
        int services,
        int watches)
        implements HubStatus {
    @Override
    public String toJson() {
        Map<String, @Nullable Object> tree = Json.object("hub_id", hubId, "ready", ready);
        tree.put("uptime_ms", uptime.toMillis());
        tree.put("store", store);
        tree.put("continuity", continuity);
        tree.put("locking", locking);
        tree.put("registrations", registrations);
        tree.put("services", services);
        tree.put("watches", watches);
        return Json.text(tree);
    }

    public static HubStatusBody read(JsonValue json) {
        return new HubStatusBody(
                Uuids.read(json.get("hub_id")),
                json.get("ready").bool(),
                Duration.ofMillis(json.get("uptime_ms").longValue()),
                json.get("store").parsed(Text::escape),
                json.get("continuity").parsed(Text::escape),
                json.get("locking").parsed(Text::escape),
                json.get("registrations").intValue(),
                json.get("services").intValue(),
                json.get("watches").intValue());
    }
}
