package dev.muster.node.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.node.Codec;

/** Marks a codec whose bytes are one MessagePack value, which a stream frame holds as it is. */
public final class PackedCodec<T> implements Codec<T> {
    private final Codec<T> values;

    public PackedCodec(Codec<T> values) {
        this.values = requireNonNull(values);
    }

    @Override
    public byte[] encode(T value) {
        return values.encode(value);
    }

    @Override
    public T decode(byte[] bytes) {
        return values.decode(bytes);
    }
}
