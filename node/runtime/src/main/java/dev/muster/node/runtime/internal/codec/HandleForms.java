package dev.muster.node.runtime.internal.codec;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.DataHandle;
import dev.muster.node.EventHandle;
import dev.muster.node.StreamHandle;
import dev.muster.node.StreamTicket;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.Handles;
import java.math.BigInteger;
import java.util.function.Function;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/** Gives handles and tickets within a message the forms that Rust has for them. */
final class HandleForms {
    /** An object by name, and an array by position. */
    public record Halves(BigInteger hi, BigInteger lo) {
        static Halves of(WorkerId owner, long number) {
            return new Halves(Handles.unsigned(owner.bits()), Handles.unsigned(number));
        }

        <H> H to(Handles.Maker<H> maker) {
            return Handles.readHalves(JsonValue.of(Json.object("hi", hi, "lo", lo)), maker);
        }
    }

    private HandleForms() {}

    static SimpleModule module() {
        SimpleModule module = new SimpleModule("muster-handles");
        add(
                module,
                StreamHandle.class,
                Halves.class,
                it -> Halves.of(it.owner(), it.number()),
                it -> it.to(StreamHandle::new));
        add(
                module,
                DataHandle.class,
                Halves.class,
                it -> Halves.of(it.owner(), it.number()),
                it -> it.to(DataHandle::new));
        add(
                module,
                EventHandle.class,
                BigInteger.class,
                it -> Handles.bits(it.owner(), it.number()),
                it -> EventHandle.parse(it.toString()));
        add(
                module,
                StreamTicket.class,
                JsonNode.class,
                it -> JsonMapper.shared().readTree(it.toJson()),
                it -> StreamTicket.fromJson(it.toString()));
        return module;
    }

    private static <T, F> void add(
            SimpleModule module, Class<T> type, Class<F> form, Function<T, F> write, Function<F, T> read) {
        module.addSerializer(type, new ValueSerializer<>() {
            @Override
            public void serialize(T value, JsonGenerator out, SerializationContext context) {
                context.writeValue(out, write.apply(value));
            }
        });
        module.addDeserializer(type, new ValueDeserializer<T>() {
            @Override
            public T deserialize(JsonParser in, DeserializationContext context) {
                return read.apply(context.readValue(in, form));
            }
        });
    }
}
