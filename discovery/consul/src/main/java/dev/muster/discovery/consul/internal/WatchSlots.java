package dev.muster.discovery.consul.internal;

import dev.muster.discovery.internal.concurrent.Tasks;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * The blocking queries that may be open, each of which takes a connection and a thread. When the agent turns a connection away, half
 * are cut short and their services are polled. They come back slowly.
 */
final class WatchSlots {
    private static final Duration REGAIN_ONE_EVERY = Duration.ofSeconds(2);

    /** The agent needs a moment to notice the connections that have closed. */
    private static final Duration BETWEEN_CUTS = Duration.ofMillis(100);

    private final int most;
    private final Deque<FutureTask<?>> open = new ArrayDeque<>();
    private long allowed;
    private long cutAtNanos = System.nanoTime() - BETWEEN_CUTS.toNanos();

    WatchSlots(int most) {
        this.most = most;
        this.allowed = most;
    }

    /** Starts a query, or returns null if there is no slot for it. One that loses its slot is cancelled. */
    synchronized <T> @Nullable Future<T> start(Callable<T> query, Runnable onEnd) {
        long regained = (System.nanoTime() - cutAtNanos) / REGAIN_ONE_EVERY.toNanos();
        if (open.size() >= Math.min(most, allowed + regained)) {
            return null;
        }
        FutureTask<T> task = new FutureTask<>(query) {
            @Override
            protected void done() {
                free(this);
                onEnd.run();
            }
        };
        Tasks.start("muster-consul-watch", task);
        open.add(task);
        return task;
    }

    private synchronized void free(FutureTask<?> query) {
        open.remove(query);
    }

    synchronized void shrink() {
        if (open.isEmpty() || System.nanoTime() - cutAtNanos < BETWEEN_CUTS.toNanos()) {
            return;
        }
        cutAtNanos = System.nanoTime();
        allowed = open.size() / 2;
        while (open.size() > allowed) {
            open.removeLast().cancel(true);
        }
    }
}
