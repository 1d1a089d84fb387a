package dev.muster.discovery.consul.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.backend.Backend;
import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import java.util.Optional;

/** Follows services by blocking queries, or by polling where there is no slot for one. */
record ConsulWatch(Catalog catalog, WatchSlots slots, Duration waitEach, Duration poll) {
    /** Each answer is the whole service, so in a storm of changes a watcher must ask seldom. */
    private static final Duration QUERY_EVERY = Duration.ofMillis(500);

    /** A burst of four queries, so that a replacement, which is three changes to Consul, is not delayed. */
    private static final Duration SAVED_UP = QUERY_EVERY.multipliedBy(3);

    void follow(String service, Backend.Sink sink) throws InterruptedException {
        Catalog.Reading last = catalog.read(service);
        long nextTurnNanos = System.nanoTime() - SAVED_UP.toNanos();
        while (true) {
            sink.accept(last.update());
            nextTurnNanos = Math.max(nextTurnNanos - System.nanoTime(), -SAVED_UP.toNanos()) + System.nanoTime();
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
