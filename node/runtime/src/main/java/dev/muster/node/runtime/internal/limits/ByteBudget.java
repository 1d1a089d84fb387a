package dev.muster.node.runtime.internal.limits;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Bounds the bytes in a queue or a store. An empty one takes any size. */
public final class ByteBudget {
    private final long limit;
    private final AtomicLong used = new AtomicLong();
    private final Monitor room = new Monitor();

    /** Only its holder waits for room, so that a release wakes one thread however many are in line. */
    private final Lock firstInLine = new ReentrantLock();

    private volatile boolean awaited;

    public ByteBudget(long limit) {
        this.limit = limit;
    }

    public boolean tryTake(long bytes) {
        return fits(used.getAndUpdate(now -> fits(now, bytes) ? now + bytes : now), bytes);
    }

    private boolean fits(long now, long bytes) {
        return now == 0 || now + bytes <= limit;
    }

    public boolean take(long bytes, Deadline deadline) throws InterruptedException {
        if (tryTake(bytes)) {
            return true;
        }
        do {
            if (deadline.hasPassed()) {
                return false;
            }
        } while (!firstInLine.tryLock(deadline.nextLook().toNanos(), NANOSECONDS));
        try {
            awaited = true;
            return room.await(deadline, () -> tryTake(bytes));
        } finally {
            awaited = false;
            firstInLine.unlock();
        }
    }

    /** Takes bytes even beyond the limit. The protocol's own small frames must not wait behind a full queue. */
    public void overdraw(long bytes) {
        used.addAndGet(bytes);
    }

    public long limit() {
        return limit;
    }

    public long used() {
        return used.get();
    }

    public void release(long bytes) {
        used.addAndGet(-bytes);
        if (awaited) {
            room.signal();
        }
    }
}
