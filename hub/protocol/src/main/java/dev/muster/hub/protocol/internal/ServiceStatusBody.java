package dev.muster.hub.protocol.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.ServiceStatus;
import java.util.List;
import java.util.Optional;

/** The answer to {@code GET /v1/services/{service}/status}. */
public record ServiceStatusBody(List<ServiceStatus.Entry> endpoints, String toJson) implements ServiceStatus {
    record Entry(Endpoint endpoint, int listedWeight, Optional<String> unlisted, boolean isStatic, boolean isUnchecked)
            implements ServiceStatus.Entry {}

    public static ServiceStatusBody read(JsonValue json) {
        return new ServiceStatusBody(json.get("endpoints").list(ServiceStatusBody::entry), json.toJson());
    }

    private static ServiceStatus.Entry entry(JsonValue json) {
        return new Entry(
                DiscoveryJson.readEndpoint(json.get("endpoint")),
                json.get("listed_weight").intValue(),
                json.get("reason").optional(JsonValue::string),
                json.get("static").bool(),
                json.get("state").string().equals("unchecked"));
    }
}
