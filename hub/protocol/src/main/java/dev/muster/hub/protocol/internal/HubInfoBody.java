package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.HubInfo;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Peers;
import dev.muster.node.internal.Uuids;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The answer to {@code GET /v1/hub}. A Rust hub sends no control port, features or renewal period.
 *
 * @param renewAfter how often a registered peer should send its heartbeat
 */
public record HubInfoBody(
        UUID hubId,
        Optional<InstanceId> nodeId,
        int controlPort,
        List<Extension> extensions,
        List<String> features,
        Duration renewAfter)
        implements HubInfo {
    private static final Duration BASE_RENEW_AFTER = Duration.ofSeconds(10);

    public record Extension(
            String name, List<String> requires, List<String> registrationRequires, Optional<String> descriptor)
            implements ExtensionInfo {
        Object tree() {
            Map<String, @Nullable Object> tree = Json.object("name", name, "requires", requires);
            tree.put("registration_requires", registrationRequires);
            tree.put("descriptor", descriptor.map(Json.Raw::new).orElse(null));
            return tree;
        }

        static Extension read(JsonValue json) {
            return new Extension(
                    json.get("name").string(),
                    json.get("requires").list(JsonValue::string),
                    json.get("registration_requires").list(JsonValue::string),
                    json.get("descriptor").optional(JsonValue::toJson));
        }
    }

    public boolean isCluster() {
        return features.contains(Wire.FEATURE_CLUSTER);
    }

    public Object tree() {
        Map<String, @Nullable Object> tree = Json.object("hub_id", hubId, "velo_instance_id", nodeId.orElse(null));
        tree.put("extensions", extensions.stream().map(Extension::tree).toList());
        tree.put("control_port", controlPort);
        tree.put("features", features);
        tree.put("renew_after_ms", renewAfter.toMillis());
        return tree;
    }

    public static HubInfoBody read(JsonValue json) {
        return new HubInfoBody(
                Uuids.read(json.get("hub_id")),
                json.get("velo_instance_id").optional(Peers::readId),
                json.get("control_port")
                        .optional(port -> (int) port.longValue(1, 65_535))
                        .orElse(Wire.DEFAULT_CONTROL_PORT),
                json.get("extensions").list(Extension::read),
                json.get("features").listOrEmpty(JsonValue::string),
                json.get("renew_after_ms")
                        .optional(millis -> Duration.ofMillis(millis.longValue(1, Integer.MAX_VALUE)))
                        .orElse(BASE_RENEW_AFTER));
    }
}
