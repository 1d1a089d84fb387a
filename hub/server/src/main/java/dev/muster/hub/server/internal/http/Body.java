package dev.muster.hub.server.internal.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * The bytes of an answer or an event, as a sequence of parts. The parts are read only as fast as a socket takes them, and may
 * be shared with other bodies, so a large body is never copied whole. Any number of connections may send one at once.
 */
public final class Body {
    /** A body above this size waits for one of its event loop's transfers. */
    static final int LARGE_BYTES = 64 * 1024;

    private static final long UNKNOWN = -1;
    private static final byte[] COMMA = {','};

    final Iterable<byte[]> parts;
    final AtomicInteger senders = new AtomicInteger();
    private final long length;
    private final long roughLength;
    private final LongSupplier retainedBytes;

    private Body(Iterable<byte[]> parts, long length, long roughLength, LongSupplier retainedBytes) {
        this.parts = parts;
        this.length = length;
        this.roughLength = roughLength;
        this.retainedBytes = retainedBytes;
    }

    public static Body of(byte[] bytes) {
        return of(List.of(bytes));
    }

    public static Body of(Iterable<byte[]> parts) {
        long length = lengthOf(parts);
        return new Body(parts, length, length, () -> length);
    }

    /**
     * A body whose parts are made as they are sent.
     *
     * @param retainedBytes how much heap is in use only because this body is
     */
    public static Body lazy(Iterable<byte[]> parts, long roughLength, LongSupplier retainedBytes) {
        return new Body(parts, UNKNOWN, roughLength, retainedBytes);
    }

    /** The parts of a JSON array, between two pieces of JSON text. {@code items} is asked once for each time they are read. */
    public static Iterable<byte[]> jsonArray(String before, Supplier<Stream<byte[]>> items, String after) {
        byte[] opening = (before + "[").getBytes(UTF_8);
        byte[] closing = ("]" + after).getBytes(UTF_8);
        return () -> new Iterator<>() {
            private final Iterator<byte[]> rest = items.get().iterator();
            private int given;
            private boolean closed;

            @Override
            public boolean hasNext() {
                return !closed;
            }

            @Override
            public byte[] next() {
                if (given++ == 0) {
                    return opening;
                }
                closed = !rest.hasNext();
                return closed ? closing : given % 2 == 0 ? rest.next() : COMMA;
            }
        };
    }

    /** This body with its length, which takes one reading of all its parts. */
    public Body measured() {
        long measured = lengthOf(parts);
        return new Body(parts, measured, measured, retainedBytes);
    }

    /** This body with its length if it is small, and otherwise as it is. For parts that may differ from one reading to the next. */
    public Body bufferedIfSmall() {
        List<byte[]> buffered = new ArrayList<>();
        long bytes = 0;
        for (byte[] part : parts) {
            buffered.add(part);
            bytes += part.length;
            if (bytes > LARGE_BYTES) {
                return lazy(parts, bytes, retainedBytes);
            }
        }
        return of(buffered);
    }

    private static long lengthOf(Iterable<byte[]> parts) {
        long length = 0;
        for (byte[] part : parts) {
            length += part.length;
        }
        return length;
    }

    boolean hasLength() {
        return length != UNKNOWN;
    }

    /** This is rough for a lazy body. */
    public long length() {
        return roughLength;
    }

    /** One sender's part of the heap that this body retains. */
    long retainedBytesEach() {
        return retainedBytes.getAsLong() / Math.max(1, senders.get());
    }
}
