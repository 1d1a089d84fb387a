package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Peers;
import dev.muster.node.internal.Uuids;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The answer to a registration. */
public record RegisteredBody(
        InstanceId instanceId,
        UUID credential,
        UUID epoch,
        UUID hubId,
        Optional<InstanceId> nodeId,
        Map<String, String> cordoned) {
    public Map<String, @Nullable Object> tree() {
        Map<String, @Nullable Object> tree =
                Json.object("instance_id", instanceId, "hub_instance_id", nodeId.orElse(null));
        tree.put("credential", credential);
        tree.put("epoch", epoch);
        tree.put("hub_id", hubId);
        if (!cordoned.isEmpty()) {
            tree.put("cordoned", cordoned);
        }
        return tree;
    }

    public static RegisteredBody read(JsonValue json) {
        return new RegisteredBody(
                Peers.readId(json.get("instance_id")),
                Uuids.read(json.get("credential")),
                Uuids.read(json.get("epoch")),
                Uuids.read(json.get("hub_id")),
                json.get("hub_instance_id").optional(Peers::readId),
                readCordoned(json));
    }

    /** By service, why an operator keeps the registration unlisted. The answer to a heartbeat has this field too. */
    public static Map<String, String> readCordoned(JsonValue json) {
        return json.tree() instanceof Map
                ? json.get("cordoned")
                        .optional(reasons -> reasons.map(reason -> reason.parsed(Text::escape)))
                        .orElse(Map.of())
                : Map.of();
    }

    @Override
    public String toString() {
        return "Registered[" + instanceId + ", epoch " + epoch + "]";
    }
}
