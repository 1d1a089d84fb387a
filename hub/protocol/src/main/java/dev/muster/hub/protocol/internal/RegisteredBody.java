package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Peers;
import dev.muster.node.internal.Uuids;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The answer to a registration. */
public record RegisteredBody(
        InstanceId instanceId, UUID credential, UUID epoch, UUID hubId, Optional<InstanceId> nodeId) {
    public Map<String, @Nullable Object> tree() {
        Map<String, @Nullable Object> tree =
                Json.object("instance_id", instanceId, "hub_instance_id", nodeId.orElse(null));
        tree.put("credential", credential);
        tree.put("epoch", epoch);
        tree.put("hub_id", hubId);
        return tree;
    }

    public static RegisteredBody read(JsonValue json) {
        return new RegisteredBody(
                Peers.readId(json.get("instance_id")),
                Uuids.read(json.get("credential")),
                Uuids.read(json.get("epoch")),
                Uuids.read(json.get("hub_id")),
                json.get("hub_instance_id").optional(Peers::readId));
    }

    @Override
    public String toString() {
        return "Registered[" + instanceId + ", epoch " + epoch + "]";
    }
}
