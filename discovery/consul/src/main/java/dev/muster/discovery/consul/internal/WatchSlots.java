package dev.muster.discovery.consul.internal;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.concurrent.Tasks;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;

/**
 * The blocking queries that may be open, each of which takes a connection. When the agent turns a connection away, half
 * are cut short and their services are polled. They come back slowly.
 */
final class WatchSlots {
    private static final Duration REGAIN_ONE_EVERY = Duration.ofSeconds(2);

    /** The agent needs a moment to notice the connections that have closed. */
    private static final Duration BETWEEN_CUTS = Duration.ofMillis(100);

    private final int most;
    private final LinkedHashSet<FutureTask<?>> open = new LinkedHashSet<>();
    private long allowed;
    private long cutAtNanos = System.nanoTime() - BETWEEN_CUTS.toNanos();

    WatchSlots(int most) {
        this.most = most;
        this.allowed = most;
    }

    /** Runs a query if there is a slot for it. Empty if there is none, or if it loses its slot. */
    <T> Optional<T> run(Supplier<T> query) throws InterruptedException {
        FutureTask<T> task = new FutureTask<>(query::get);
        if (!take(task)) {
            return Optional.empty();
        }
        try {
            Tasks.start("muster-consul-watch", task);
            return Optional.of(task.get());
        } catch (CancellationException cutShort) {
            return Optional.empty();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException known ? known : new RegistryException("the watch failed", e);
        } finally {
            task.cancel(true);
            give(task);
        }
    }

    private synchronized boolean take(FutureTask<?> task) {
        long regained = (System.nanoTime() - cutAtNanos) / REGAIN_ONE_EVERY.toNanos();
        return open.size() < Math.min(most, allowed + regained) && open.add(task);
    }

    private synchronized void give(FutureTask<?> task) {
        open.remove(task);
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
