package dev.muster.node.zmq.internal;

import dev.muster.node.runtime.internal.transport.FrameFormat;
import dev.muster.node.spi.Frame;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;

/**
 * A frame is a message of three parts: its type's byte, its header and its payload. Each part is
 *
 * <pre>
 * flags u8 | length u8, or big-endian u64 if LONG | bytes
 * </pre>
 */
final class ZmtpFormat implements FrameFormat {
    static final int MORE = 1;
    static final int LONG = 2;
    static final int COMMAND = 4;

    private static final int LONG_PREFIX_BYTES = 9;

    @Override
    public int maxOverheadBytes() {
        return 3 + 2 * LONG_PREFIX_BYTES;
    }

    @Override
    public void write(ByteBuf out, Frame frame) {
        ByteBuffer payload = frame.payloadBuffer();
        beginPart(out, MORE, 1).writeByte(frame.type().code());
        beginPart(out, MORE, frame.header().length).writeBytes(frame.header());
        beginPart(out, 0, payload.remaining())
                .writeBytes(payload.array(), payload.arrayOffset() + payload.position(), payload.remaining());
    }

    static ByteBuf beginPart(ByteBuf out, int flags, int length) {
        return length <= 0xff
                ? out.writeByte(flags).writeByte(length)
                : out.writeByte(flags | LONG).writeLong(length);
    }

    static int lengthBytes(int flags) {
        return (flags & LONG) == 0 ? 1 : Long.BYTES;
    }

    @Override
    public Decoder newDecoder(int maxFrameBytes) {
        return new ZmtpDecoder(maxFrameBytes);
    }
}
