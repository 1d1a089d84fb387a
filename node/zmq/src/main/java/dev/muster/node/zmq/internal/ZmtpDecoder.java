package dev.muster.node.zmq.internal;

import dev.muster.node.runtime.internal.transport.FrameAssembler;
import dev.muster.node.runtime.internal.transport.FrameFormat;
import dev.muster.node.runtime.internal.transport.PartReader;
import dev.muster.node.spi.Frame;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads {@linkplain ZmtpFormat messages} as frames. It passes over commands, and messages that are no frame. */
final class ZmtpDecoder implements FrameFormat.Decoder {
    private static final int FRAME_PARTS = 3;
    private static final int BETWEEN_PARTS = -1;

    private final int maxBytes;
    private final PartReader reader = new PartReader();

    /** Of the message so far. One more than a frame has is enough to know that it is none. */
    private final List<byte[]> parts = new ArrayList<>();

    private long messageBytes;
    private int flags = BETWEEN_PARTS;
    private int unreadLengthBytes;
    private long length;

    ZmtpDecoder(int maxBytes) {
        this.maxBytes = maxBytes;
    }

    @Override
    public @Nullable Frame next(ByteBuf in) throws IOException {
        for (byte[] part; readPrefix(in) && (part = reader.read(in, (int) length)) != null; ) {
            Frame frame = (flags & ZmtpFormat.COMMAND) == 0 ? add(part, (flags & ZmtpFormat.MORE) == 0) : null;
            flags = BETWEEN_PARTS;
            if (frame != null) {
                return frame;
            }
        }
        return null;
    }

    /** Returns whether the flags and the length of a part are known. */
    private boolean readPrefix(ByteBuf in) throws IOException {
        if (flags == BETWEEN_PARTS && in.isReadable()) {
            flags = in.readUnsignedByte();
            unreadLengthBytes = ZmtpFormat.lengthBytes(flags);
            length = 0;
        }
        while (unreadLengthBytes > 0 && in.isReadable()) {
            length = length << 8 | in.readUnsignedByte();
            if (--unreadLengthBytes == 0) {
                FrameAssembler.checkSize(length, maxBytes);
                // The type's byte is no part of a frame's size.
                FrameAssembler.checkSize(Math.max(0, messageBytes + length - 1), maxBytes);
            }
        }
        return flags != BETWEEN_PARTS && unreadLengthBytes == 0;
    }

    private @Nullable Frame add(byte[] part, boolean isLast) {
        if (parts.size() <= FRAME_PARTS) {
            parts.add(part);
            messageBytes += part.length;
        }
        if (!isLast) {
            return null;
        }
        Frame.Type type =
                parts.size() == FRAME_PARTS && parts.getFirst().length == 1 ? Frame.Type.of(parts.getFirst()[0]) : null;
        Frame frame = type == null ? null : new Frame(type, parts.get(1), parts.get(2));
        parts.clear();
        messageBytes = 0;
        return frame;
    }

    @Override
    public long heldBytes() {
        return messageBytes + reader.heldBytes();
    }

    @Override
    public boolean isMidFrame() {
        return flags != BETWEEN_PARTS || !parts.isEmpty();
    }
}
