package dev.muster.discovery.internal.concurrent;

import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;

/**
 * A lock with one condition, for try-with-resources. Unlike {@code synchronized} on JDK 21, waiting on it does not pin a
 * caller's virtual thread to its carrier.
 */
public final class Monitor {
    private final ReentrantLock lock = new ReentrantLock();
    private final Condition changed = lock.newCondition();
    private final Held held = lock::unlock;

    /** Unlocks when closed. */
    public interface Held extends AutoCloseable {
        @Override
        void close();
    }

    public Held enter() {
        lock.lock();
        return held;
    }

    /** Runs a change under the lock, then wakes every waiter. */
    public void change(Runnable change) {
        try (Held held = enter()) {
            change.run();
            changed.signalAll();
        }
    }

    public void signal() {
        change(() -> {});
    }

    /** Waits until {@code done}, which is tested under the lock, or the deadline. Returns whether it is done. */
    public boolean await(Deadline deadline, BooleanSupplier done) throws InterruptedException {
        try (Held held = enter()) {
            return deadline.await(changed, done);
        }
    }
}
