package dev.muster.hub.server.internal.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.util.HexFormat;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;

/** One connection's progress through one {@link Body}. */
final class Transfer {
    private static final byte[] CRLF = {'\r', '\n'};
    private static final byte[] NOTHING = {};

    /** A chunk's size is filled in last, so it always has four hex digits. */
    private static final byte[] SIZE_LINE = "0000\r\n".getBytes(US_ASCII);

    private final Body body;
    private final boolean chunked;
    private @Nullable Iterator<byte[]> parts;
    private byte[] part = NOTHING;
    private int offset;

    Transfer(Body body, boolean chunked) {
        this.body = body;
        this.chunked = chunked;
        body.senders.incrementAndGet();
    }

    boolean isLarge() {
        return body.length() > Body.LARGE_BYTES;
    }

    boolean hasBegun() {
        return parts != null;
    }

    boolean isDone() {
        return parts != null && offset == part.length && !parts.hasNext();
    }

    long retainedBytes() {
        return body.retainedBytesEach();
    }

    ByteBuf nextPiece(ByteBufAllocator allocator) {
        if (parts == null) {
            parts = body.parts.iterator();
        }
        ByteBuf piece =
                allocator.ioBuffer((int) Math.min(body.length() + SIZE_LINE.length + CRLF.length, Outbox.PIECE_BYTES));
        int start = piece.writeBytes(chunked ? SIZE_LINE : NOTHING).writerIndex();
        int end = Outbox.PIECE_BYTES - CRLF.length;
        while (piece.writerIndex() < end && !isDone()) {
            if (offset == part.length) {
                part = parts.next();
                offset = 0;
            }
            int bytes = Math.min(part.length - offset, end - piece.writerIndex());
            piece.writeBytes(part, offset, bytes);
            offset += bytes;
        }
        int size = piece.writerIndex() - start;
        if (chunked && size > 0) {
            piece.setCharSequence(0, HexFormat.of().toHexDigits((short) size), US_ASCII);
            return piece.writeBytes(CRLF);
        }
        // An empty chunk would end the answer.
        return piece.readerIndex(start);
    }

    void close() {
        body.senders.decrementAndGet();
    }
}
