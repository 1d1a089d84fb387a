package dev.muster.node.internal;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.msgpack.core.MessageBufferPacker;
import org.msgpack.core.MessagePack;
import org.msgpack.core.MessagePackException;
import org.msgpack.core.MessagePacker;
import org.msgpack.core.MessageUnpacker;

/** Writes and reads small MessagePack values. A string that claims to be longer than the input is refused. */
public final class Packing {
    private static final MessagePack.PackerConfig SMALL = new MessagePack.PackerConfig().withBufferSize(256);

    /** Writes one value. */
    public interface Writer {
        void write(MessagePacker out) throws IOException;
    }

    /** Reads one value. */
    public interface Reader<T> {
        T read(MessageUnpacker in) throws IOException;
    }

    private Packing() {}

    public static byte[] encode(Writer writer) {
        try (MessageBufferPacker out = SMALL.newBufferPacker()) {
            writer.write(out);
            return out.toByteArray();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static <T> T decode(String what, byte[] bytes, Reader<T> reader) {
        var config = new MessagePack.UnpackerConfig().withStringSizeLimit(bytes.length);
        try (MessageUnpacker in = config.newUnpacker(bytes)) {
            return reader.read(in);
        } catch (IOException | MessagePackException e) {
            throw new MalformedException("not " + what + ": " + requireNonNullElse(e.getMessage(), "it ends early"), e);
        }
    }
}
