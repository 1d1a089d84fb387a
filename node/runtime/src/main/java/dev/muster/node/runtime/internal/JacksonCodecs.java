package dev.muster.node.runtime.internal;

import dev.muster.discovery.internal.Json;
import dev.muster.node.Codec;
import dev.muster.node.internal.JsonCodecs;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.json.JsonMapper;

/** The default codec. */
public final class JacksonCodecs implements JsonCodecs {
    private static final JsonMapper MAPPER = JsonMapper.builder(Json.factory(Json.DEFAULT_MAX_DEPTH))
            .disable(
                    DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                    DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .build();

    @Override
    public <T> Codec<T> of(Class<T> type) {
        ObjectReader reader = MAPPER.readerFor(type);
        ObjectWriter writer = MAPPER.writer();
        return Codec.of(
                writer::writeValueAsBytes,
                bytes -> bytes.length == 0 ? reader.readValue("null") : reader.readValue(bytes));
    }
}
