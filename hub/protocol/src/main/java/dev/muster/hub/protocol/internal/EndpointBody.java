package dev.muster.hub.protocol.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.JsonValue;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The body of {@code POST /v1/services/{service}/endpoints}.
 *
 * @param ifAbsent refuse, rather than replace, an entry with this id that is not the sender's own
 */
public record EndpointBody(
        Endpoint endpoint,
        Duration ttl,
        Map<String, String> extensions,
        @Nullable Attempt attempt,
        boolean ifAbsent) {
    public Object tree() {
        Map<String, @Nullable Object> tree = DiscoveryJson.tree(endpoint);
        tree.put("ttl_ms", ttl.toMillis());
        tree.put("if_absent", ifAbsent);
        if (attempt != null) {
            attempt.addTo(tree);
        }
        return tree;
    }

    public static EndpointBody read(JsonValue json) {
        return new EndpointBody(
                DiscoveryJson.readEndpoint(json),
                json.get("ttl_ms")
                        .optional(ttl -> Duration.ofMillis(ttl.longValue()))
                        .orElse(Lease.DEFAULT_TTL),
                PeerBody.readExtensions(json),
                Attempt.read(json),
                json.get("if_absent").optional(JsonValue::bool).orElse(false));
    }
}
