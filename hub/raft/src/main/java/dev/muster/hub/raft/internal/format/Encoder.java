package dev.muster.hub.raft.internal.format;

import static java.util.Objects.requireNonNull;

import dev.muster.node.InstanceId;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePacker;

/** Writes values as MessagePack, one after another. A {@link Decoder} must read them in the same order. */
public final class Encoder {
    private static final MessagePack.PackerConfig SMALL = MessagePack.DEFAULT_PACKER_CONFIG.withBufferSize(512);

    private final MessagePacker packer;

    private interface Write {
        MessagePacker run() throws IOException;
    }

    private Encoder(MessagePacker packer) {
        this.packer = packer;
    }

    public static byte[] bytes(Consumer<Encoder> values) {
        MessageBufferPacker packer = SMALL.newBufferPacker();
        values.accept(new Encoder(packer));
        return packer.toByteArray();
    }

    static void write(OutputStream to, Consumer<Encoder> values) throws IOException {
        MessagePacker packer = MessagePack.newDefaultPacker(to);
        try {
            values.accept(new Encoder(packer));
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        }
        packer.flush();
    }

    private Encoder pack(Write write) {
        try {
            write.run();
            return this;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Encoder number(long value) {
        return pack(() -> packer.packLong(value));
    }

    public Encoder flag(boolean value) {
        return pack(() -> packer.packBoolean(value));
    }

    public Encoder text(String value) {
        return pack(() -> packer.packString(value));
    }

    public Encoder binary(byte[] value) {
        return pack(() -> packer.packBinaryHeader(value.length).writePayload(value));
    }

    public Encoder uuid(UUID value) {
        return number(value.getMostSignificantBits()).number(value.getLeastSignificantBits());
    }

    public Encoder instance(InstanceId value) {
        return uuid(value.uuid());
    }

    public <T> Encoder nullable(@Nullable T value, Consumer<T> write) {
        if (value == null) {
            return pack(packer::packNil);
        }
        write.accept(value);
        return this;
    }

    /** The number of items, and then each. */
    public <T> Encoder each(Collection<T> items, Consumer<T> write) {
        number(items.size());
        items.forEach(write);
        return this;
    }

    /** Values that are encoded already. */
    Encoder encoded(byte[] values) {
        return pack(() -> packer.writePayload(values));
    }
}
