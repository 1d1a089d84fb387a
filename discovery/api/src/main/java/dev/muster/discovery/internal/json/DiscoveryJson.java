package dev.muster.discovery.internal.json;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Update;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The JSON forms of the contract's values. Readers ignore unknown fields. */
public final class DiscoveryJson {
    private DiscoveryJson() {}

    public static Map<String, @Nullable Object> tree(Endpoint endpoint) {
        Map<String, @Nullable Object> tree = Json.object("id", endpoint.id(), "host", endpoint.host());
        tree.put("port", endpoint.port());
        tree.put("weight", endpoint.weight());
        tree.put("metadata", endpoint.metadata());
        return tree;
    }

    public static Map<String, @Nullable Object> tree(Update update) {
        List<?> endpoints = update.endpoints().stream().map(DiscoveryJson::tree).toList();
        return Json.object("generation", update.generation(), "revision", update.revision(), "endpoints", endpoints);
    }

    public static Endpoint readEndpoint(JsonValue json) {
        Endpoint endpoint =
                Endpoint.of(json.get("host").string(), json.get("port").intValue());
        return json.get("id")
                .optional(id -> endpoint.withId(id.string()))
                .orElse(endpoint)
                .withWeight(json.get("weight").optional(JsonValue::intValue).orElse(Endpoint.DEFAULT_WEIGHT))
                .withMetadata(json.get("metadata")
                        .optional(pairs -> pairs.map(JsonValue::string))
                        .orElse(Map.of()));
    }

    public static Update readUpdate(JsonValue json) {
        return Update.of(
                json.get("generation").string(),
                json.get("revision").longValue(),
                json.get("endpoints").list(DiscoveryJson::readEndpoint));
    }
}
