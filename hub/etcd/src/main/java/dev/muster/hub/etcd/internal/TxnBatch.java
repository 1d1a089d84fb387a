package dev.muster.hub.etcd.internal;

import java.util.ArrayList;
import java.util.List;

/** As many writes as one etcd request can carry. */
final class TxnBatch<T> {
    /** Half of etcd's default of 128 operations, which also has to cover those within each write. */
    private static final int MAX_WRITES = 64;

    /** Under etcd's default of 1.5 MiB for a request. */
    static final int MAX_BYTES = 1 << 20;

    private List<T> writes = new ArrayList<>();
    private long bytes;

    /** False if it is full. An empty batch takes anything. */
    boolean add(T write, int size) {
        if (!writes.isEmpty() && (writes.size() == MAX_WRITES || bytes + size > MAX_BYTES)) {
            return false;
        }
        bytes += size;
        return writes.add(write);
    }

    /** Returns the writes, and is empty again. */
    List<T> take() {
        List<T> taken = writes;
        writes = new ArrayList<>();
        bytes = 0;
        return taken;
    }
}
