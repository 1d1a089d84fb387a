package dev.muster.discovery.consul.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.Update;
import dev.muster.discovery.internal.Deadline;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/** Follows services by blocking queries, or by polling where there is no slot for one. */
record ConsulWatch(Catalog catalog, WatchSlots slots, Duration waitEach, Duration poll) {
    /** With a burst of two, so that a lone change is never delayed, and a storm costs ten queries a second. */
    private static final Duration QUERY_EVERY = Duration.ofMillis(100);

    void follow(String service, Consumer<Update> sink) throws InterruptedException {
        Catalog.Reading last = catalog.read(service);
        long nextTurnNanos = System.nanoTime();
        while (true) {
            sink.accept(last.update());
            nextTurnNanos = Math.max(nextTurnNanos - System.nanoTime(), -QUERY_EVERY.toNanos()) + System.nanoTime();
            NANOSECONDS.sleep(nextTurnNanos - System.nanoTime());
            nextTurnNanos += QUERY_EVERY.toNanos();
            last = next(service, last.index());
        }
    }

    private Catalog.Reading next(String service, long index) throws InterruptedException {
        Deadline nextPoll = Deadline.after(poll);
        try {
            // At index 0 a query would never block. After a fall the next starts from the lower index, as it must.
            Optional<Catalog.Reading> changed = slots.run(() -> catalog.await(service, Math.max(1, index), waitEach));
            if (changed.isPresent()) {
                return changed.get();
            }
            Thread.sleep(nextPoll.remaining());
        } catch (Agent.TurnedAway e) {
            slots.shrink();
        }
        return catalog.read(service);
    }
}
