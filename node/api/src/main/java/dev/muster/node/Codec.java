package dev.muster.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.node.internal.JsonCodecs;
import dev.muster.node.internal.PackedCodec;
import java.util.function.Function;

/**
 * Turns a payload into bytes and back. Implementations are thread-safe. The arrays are never copied, so neither side may
 * change one that it has handed over.
 */
public interface Codec<T> {
    byte[] encode(T value);

    /** Throws any runtime exception for bytes that are not a {@code T}. */
    T decode(byte[] bytes);

    static <T> Codec<T> of(Function<? super T, byte[]> encoder, Function<byte[], ? extends T> decoder) {
        return new Codec<>() {
            @Override
            public byte[] encode(T value) {
                return encoder.apply(value);
            }

            @Override
            public T decode(byte[] bytes) {
                return decoder.apply(bytes);
            }
        };
    }

    static Codec<byte[]> bytes() {
        return of(bytes -> bytes, bytes -> bytes);
    }

    /** UTF-8. */
    static Codec<String> text() {
        return of(text -> text.getBytes(UTF_8), bytes -> new String(bytes, UTF_8));
    }

    /**
     * JSON with named fields, as Rust's typed handlers use. Unknown fields are ignored and missing ones are null or zero,
     * since every deploy mixes versions. An empty payload is null. Needs {@code muster-node-runtime}.
     */
    static <T> Codec<T> json(Class<T> type) {
        return JsonCodecs.load().of(type);
    }

    /**
     * For stream items that a Rust peer reads or writes as a typed value: MessagePack, with each record an array of its
     * components. Both ends must have the same fields in the same order. Needs {@code muster-node-runtime}.
     */
    static <T> Codec<T> positional(Class<T> type) {
        return messagePack(JsonCodecs.load().positional(type));
    }

    /** For a codec whose bytes are one MessagePack value. A stream sends that value, where it would wrap others' as binary. */
    static <T> Codec<T> messagePack(Codec<T> values) {
        return new PackedCodec<>(values);
    }
}
