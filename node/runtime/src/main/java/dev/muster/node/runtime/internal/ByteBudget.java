package dev.muster.node.runtime.internal;

import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Monitor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Bounds the bytes in a queue or a store. An empty one takes any size. */
public final class ByteBudget {
    private final long limit;
    private final AtomicLong used = new AtomicLong();
    private final AtomicInteger waiters = new AtomicInteger();
    private final Monitor room = new Monitor();

    public ByteBudget(long limit) {
        this.limit = limit;
    }

    boolean tryTake(long bytes) {
        return fits(used.getAndUpdate(now -> fits(now, bytes) ? now + bytes : now), bytes);
    }

    private boolean fits(long now, long bytes) {
        return now == 0 || now + bytes <= limit;
    }

    public boolean take(long bytes, Deadline deadline) throws InterruptedException {
        waiters.incrementAndGet();
        try {
            return room.await(deadline, () -> tryTake(bytes));
        } finally {
            waiters.decrementAndGet();
        }
    }

    /** For the protocol's own small frames, which must not wait behind a full queue. */
    void overdraw(long bytes) {
        used.addAndGet(bytes);
    }

    public long used() {
        return used.get();
    }

    public void release(long bytes) {
        used.addAndGet(-bytes);
        if (waiters.get() > 0) {
            room.signal();
        }
    }
}
