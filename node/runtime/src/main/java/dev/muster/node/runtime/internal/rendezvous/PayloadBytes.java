package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.node.RendezvousException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A staged payload's bytes: on the heap, or in registered memory once a peer has come to read them there. */
final class PayloadBytes {
    final int length;

    private byte @Nullable [] heap;
    private @Nullable Region region;
    private boolean staysOnHeap;

    PayloadBytes(byte[] data) {
        this.length = data.length;
        this.heap = data;
    }

    synchronized boolean isRegistered() {
        return region != null;
    }

    /** Returns a part, which nobody may change: from the heap it is a view, not a copy. */
    ByteBuffer read(int start, int count) {
        Region source;
        synchronized (this) {
            if (heap != null) {
                return ByteBuffer.wrap(heap, start, count);
            }
            source = retained();
        }
        try (source) {
            byte[] copy = new byte[count];
            source.bytes().get(start, copy);
            return ByteBuffer.wrap(copy);
        }
    }

    private Region retained() {
        if (region == null) {
            throw new RendezvousException("the payload was released, or has expired", null);
        }
        return region.retain();
    }

    /** The bytes in registered memory, to which the first call moves them. The caller closes the region. Blocks. */
    Region registered(Regions regions) throws IOException, InterruptedException {
        byte[] data;
        synchronized (this) {
            if (heap == null) {
                return retained();
            }
            data = heap;
        }
        Region made = regions.register(length);
        made.bytes().put(data);
        synchronized (this) {
            if (region == null && !staysOnHeap) {
                region = made.retain();
                heap = null;
            }
        }
        return made;
    }

    /** Moves the bytes to the heap permanently. If this throws, they stay where they were. */
    void moveToHeap() {
        synchronized (this) {
            staysOnHeap = true;
            if (region == null) {
                return;
            }
        }
        byte[] copy = read(0, length).array();
        synchronized (this) {
            heap = copy;
        }
        leaveRegion();
    }

    /** Gives up the registered memory permanently. */
    void leaveRegion() {
        Region left;
        synchronized (this) {
            staysOnHeap = true;
            left = region;
            region = null;
        }
        if (left != null) {
            left.close();
        }
    }
}
