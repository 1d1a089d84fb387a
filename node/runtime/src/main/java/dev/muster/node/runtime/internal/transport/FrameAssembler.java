package dev.muster.node.runtime.internal.transport;

import dev.muster.node.spi.Frame;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a byte stream's {@linkplain Framing frames}, however it was cut, straight into their own arrays. A frame takes memory
 * only in proportion to what has come of it.
 */
public final class FrameAssembler implements FrameFormat.Decoder {

    private final int maxBytes;
    private final ByteBuffer preamble = ByteBuffer.allocate(Framing.PREAMBLE_BYTES);
    private final PartReader parts = new PartReader();
    private Frame.@Nullable Type type;
    private byte @Nullable [] header;
    private int headerLength;
    private int payloadLength;

    private int filled;

    public FrameAssembler() {
        this(Frame.MAX_BYTES);
    }

    public FrameAssembler(int maxBytes) {
        this.maxBytes = maxBytes;
    }

    @Override
    public @Nullable Frame next(ByteBuf in) throws IOException {
        if (type == null) {
            type = readPreamble(in);
        }
        if (type != null && header == null) {
            header = parts.read(in, headerLength);
        }
        byte[] payload = header == null ? null : parts.read(in, payloadLength);
        if (type == null || header == null || payload == null) {
            return null;
        }
        Frame frame = new Frame(type, header, payload);
        type = null;
        header = null;
        return frame;
    }

    @Override
    public long heldBytes() {
        return (long) parts.heldBytes() + (header == null ? 0 : header.length);
    }

    @Override
    public boolean isMidFrame() {
        return type != null || filled > 0;
    }

    private Frame.@Nullable Type readPreamble(ByteBuf in) throws IOException {
        int count = Math.min(in.readableBytes(), Framing.PREAMBLE_BYTES - filled);
        in.readBytes(preamble.array(), filled, count);
        filled = (filled + count) % Framing.PREAMBLE_BYTES;
        if (count == 0 || filled > 0) {
            return null;
        }
        Frame.Type read = Framing.type(preamble.array());
        if (read == null) {
            throw new IOException("what it sent is no frame; is one side using TLS, or another protocol?");
        }
        headerLength = preamble.getInt(3);
        payloadLength = preamble.getInt(7);
        checkSize(Integer.toUnsignedLong(headerLength) + Integer.toUnsignedLong(payloadLength), maxBytes);
        return read;
    }

    /** The size is unsigned. */
    public static void checkSize(long size, int maxBytes) throws IOException {
        if (Long.compareUnsigned(size, maxBytes) > 0) {
            throw new IOException(
                    "it announced a frame of " + Long.toUnsignedString(size) + " bytes; by maxFrameBytes the limit is "
                            + (maxBytes % (1 << 20) == 0 ? (maxBytes >> 20) + " MiB" : maxBytes + " bytes"));
        }
    }
}
