package dev.muster.node.runtime.internal.transport;

import dev.muster.node.spi.Frame;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Frames on a byte stream. Integers are big-endian.
 *
 * <pre>
 * version=1 u16 | type u8 | header length u32 | payload length u32 | header | payload
 * </pre>
 */
public final class Framing {
    public static final int PREAMBLE_BYTES = 11;

    private static final int VERSION = 1;

    private Framing() {}

    public static ByteBuf write(ByteBuf out, Frame frame) {
        ByteBuffer payload = frame.payloadBuffer();
        return out.writeShort(VERSION)
                .writeByte(frame.type().code())
                .writeInt(frame.header().length)
                .writeInt(payload.remaining())
                .writeBytes(frame.header())
                .writeBytes(payload.array(), payload.arrayOffset() + payload.position(), payload.remaining());
    }

    public static byte[] preamble(Frame frame) {
        return ByteBuffer.allocate(PREAMBLE_BYTES)
                .putShort((short) VERSION)
                .put((byte) frame.type().code())
                .putInt(frame.header().length)
                .putInt((int) frame.size() - frame.header().length)
                .array();
    }

    /** Null if the bytes are no preamble. */
    public static Frame.@Nullable Type type(byte[] preamble) {
        return preamble.length == PREAMBLE_BYTES && ByteBuffer.wrap(preamble).getShort() == VERSION
                ? Frame.Type.of(preamble[2])
                : null;
    }
}
