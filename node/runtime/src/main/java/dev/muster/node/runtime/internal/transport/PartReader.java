package dev.muster.node.runtime.internal.transport;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads a run of bytes of known length into an array of its own, which takes memory only in proportion to what has come. */
public final class PartReader {
    private static final int GROWTH = 8;
    private static final byte[] NOTHING = {};

    private byte[] part = NOTHING;
    private int filled;

    /** Null until all have come. Give it the same length until then. */
    public byte @Nullable [] read(ByteBuf in, int length) {
        int count = Math.min(in.readableBytes(), length - filled);
        if (filled + count > part.length) {
            int room = Math.min(length, GROWTH * (filled + count));
            part = filled == 0 ? new byte[room] : Arrays.copyOf(part, room);
        }
        in.readBytes(part, filled, count);
        filled += count;
        if (filled < length) {
            return null;
        }
        byte[] whole = part;
        part = NOTHING;
        filled = 0;
        return whole;
    }

    public int heldBytes() {
        return part.length;
    }
}
