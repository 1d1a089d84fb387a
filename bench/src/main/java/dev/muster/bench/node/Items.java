package dev.muster.bench.node;

import java.nio.ByteBuffer;
import java.time.Duration;

/** One stream's numbered items, at either end. The server makes them until a moment that all streams of a run share. */
final class Items {
    private static final int ITEM_BYTES = 64;
    private static final int ITEMS_PER_LOOK = 64;

    private long count;

    static byte[] request(Duration run) {
        return ByteBuffer.allocate(Long.BYTES)
                .putLong(System.currentTimeMillis() + run.toMillis())
                .array();
    }

    boolean hasNext(byte[] request) {
        return count % ITEMS_PER_LOOK != 0
                || System.currentTimeMillis() < ByteBuffer.wrap(request).getLong();
    }

    byte[] next() {
        return ByteBuffer.allocate(ITEM_BYTES).putLong(count++).array();
    }

    void check(byte[] item) {
        if (item.length != ITEM_BYTES || ByteBuffer.wrap(item).getLong() != count++) {
            throw new IllegalStateException("a wrong item");
        }
    }

    long count() {
        return count;
    }
}
