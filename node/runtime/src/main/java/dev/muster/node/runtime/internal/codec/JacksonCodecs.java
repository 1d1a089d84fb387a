package dev.muster.node.runtime.internal.codec;

import com.fasterxml.jackson.annotation.JsonFormat;
import dev.muster.discovery.internal.json.Json;
import dev.muster.node.Codec;
import dev.muster.node.internal.JsonCodecs;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedClass;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;

/** The default codec, and its positional form. */
public final class JacksonCodecs implements JsonCodecs {
    private static final JsonMapper NAMED = builder().build();
    private static final JsonMapper POSITIONAL = builder()
            .disable(MapperFeature.SORT_PROPERTIES_ALPHABETICALLY)
            .annotationIntrospector(new RecordsAsArrays())
            .build();

    static {
        // Jackson finds some annotations missing only when it writes, which would otherwise be in the middle of a call.
        NAMED.writeValueAsBytes(new Trial(0));
    }

    record Trial(int value) {}

    private static final class RecordsAsArrays extends JacksonAnnotationIntrospector {
        @Override
        public JsonFormat.@Nullable Value findFormat(MapperConfig<?> config, Annotated target) {
            return target instanceof AnnotatedClass type && type.getRawType().isRecord()
                    ? JsonFormat.Value.forShape(JsonFormat.Shape.ARRAY)
                    : super.findFormat(config, target);
        }
    }

    private static JsonMapper.Builder builder() {
        return JsonMapper.builder(Json.factory(Json.DEFAULT_MAX_DEPTH))
                .disable(
                        DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES,
                        DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
                .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
                .addModule(HandleForms.module());
    }

    @Override
    public <T> Codec<T> of(Class<T> type) {
        ObjectReader reader = NAMED.readerFor(type);
        ObjectWriter writer = NAMED.writer();
        return Codec.of(
                writer::writeValueAsBytes,
                bytes -> bytes.length == 0 ? reader.readValue("null") : reader.readValue(bytes));
    }

    @Override
    public <T> Codec<T> positional(Class<T> type) {
        return Codec.of(
                value -> PackedTrees.encode(POSITIONAL.valueToTree(value)),
                bytes -> POSITIONAL.treeToValue(PackedTrees.decode(bytes), type));
    }
}
