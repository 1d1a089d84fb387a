package dev.muster.node.runtime.internal.call;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Waits for a node's blocking calls. Waking a thread can take as long as a nearby peer does to answer, so while answers come
 * that quickly, one thread in the process at a time yields its core and looks again before it sleeps.
 */
final class SpinWait {
    private static final long SPIN_NANOS = 200_000;
    private static final boolean HAS_SPARE_CORE = Runtime.getRuntime().availableProcessors() > 1;
    private static final AtomicBoolean SPINNING = new AtomicBoolean();

    private volatile boolean lastWasQuick;

    /** @param alone whether this is the node's only call; with others under way, they need the core */
    @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
    <T> T get(Future<T> answer, boolean alone) throws InterruptedException, ExecutionException {
        long start = System.nanoTime();
        if (alone && lastWasQuick && HAS_SPARE_CORE && SPINNING.compareAndSet(false, true)) {
            try {
                while (!answer.isDone() && System.nanoTime() - start < SPIN_NANOS) {
                    Thread.yield();
                }
            } finally {
                SPINNING.set(false);
            }
        }
        T value = answer.get();
        boolean quick = System.nanoTime() - start < SPIN_NANOS;
        if (quick != lastWasQuick) {
            lastWasQuick = quick;
        }
        return value;
    }
}
