package dev.muster.hub.raft.internal.format;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.InstanceId;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePackException;
import org.msgpack.core.MessageUnpacker;

/** Reads what an {@link Encoder} wrote. Anything else throws {@link MalformedException}. */
public final class Decoder {
    private final MessageUnpacker unpacker;

    private interface Read<T> {
        T run() throws IOException;
    }

    public Decoder(byte[] bytes) {
        this.unpacker = MessagePack.newDefaultUnpacker(bytes);
    }

    Decoder(InputStream in) {
        this.unpacker = MessagePack.newDefaultUnpacker(in);
    }

    private static <T> T unpack(Read<T> read) {
        try {
            return read.run();
        } catch (IOException | MessagePackException e) {
            throw new MalformedException("a value is unreadable: " + Text.describe(e), e);
        }
    }

    public long number() {
        return unpack(unpacker::unpackLong);
    }

    public int smallNumber() {
        return unpack(unpacker::unpackInt);
    }

    public boolean flag() {
        return unpack(unpacker::unpackBoolean);
    }

    public String text() {
        return unpack(unpacker::unpackString);
    }

    public byte[] binary() {
        return unpack(() -> unpacker.readPayload(unpacker.unpackBinaryHeader()));
    }

    public UUID uuid() {
        return new UUID(number(), number());
    }

    public InstanceId instance() {
        return InstanceId.of(uuid());
    }

    public <T> @Nullable T nullable(Supplier<T> read) {
        return unpack(unpacker::tryUnpackNil) ? null : read.get();
    }

    public <T> List<T> list(Supplier<T> read) {
        List<T> items = new ArrayList<>();
        for (long left = number(); left > 0; left--) {
            items.add(read.get());
        }
        return items;
    }

    /** It keeps the order in which the pairs were written. */
    public <K, V extends @Nullable Object> Map<K, V> map(Supplier<K> key, Supplier<V> value) {
        Map<K, V> pairs = new LinkedHashMap<>();
        for (long left = number(); left > 0; left--) {
            pairs.put(key.get(), value.get());
        }
        return pairs;
    }

    /** For a number that says what follows, and that this release does not know. */
    static MalformedException unknown(String what, long number) {
        return new MalformedException("it has " + what + " " + number + ", which only a later release reads");
    }
}
