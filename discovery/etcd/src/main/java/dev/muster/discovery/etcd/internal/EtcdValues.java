package dev.muster.discovery.etcd.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import io.etcd.jetcd.ByteSequence;
import java.util.Map;
import java.util.function.Function;

/** An endpoint as etcd's gRPC naming convention has it, with {@code Weight} added. Its id is in the key. */
final class EtcdValues {
    private EtcdValues() {}

    static ByteSequence write(Endpoint endpoint) {
        return ByteSequence.from(Json.bytes(Json.object(
                "Op",
                0,
                "Addr",
                endpoint.address(),
                "Metadata",
                endpoint.metadata().isEmpty() ? null : endpoint.metadata(),
                "Weight",
                endpoint.weight())));
    }

    /** The convention lets metadata be any JSON, so what is not text is kept as its JSON. */
    static Endpoint read(String id, ByteSequence value) {
        JsonValue json = Json.parse(value.getBytes());
        JsonValue metadata = json.get("Metadata");
        Function<JsonValue, String> text = item -> item.tree() instanceof String string ? string : item.toJson();
        return json.get("Addr")
                .parsed(Endpoint::parse)
                .withId(id)
                .withWeight(json.get("Weight").optional(JsonValue::intValue).orElse(Endpoint.DEFAULT_WEIGHT))
                .withMetadata(
                        metadata.tree() instanceof Map
                                ? metadata.map(text)
                                : metadata.optional(whole -> Map.of("metadata", text.apply(whole)))
                                        .orElse(Map.of()));
    }
}
