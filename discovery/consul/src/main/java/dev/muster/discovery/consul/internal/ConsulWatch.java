package dev.muster.discovery.consul.internal;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.backend.Backend;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/** Follows one service by blocking queries, or by polling while there is no slot for one. */
final class ConsulWatch implements Backend.Watch {
    /** Each answer is the whole service, so in a storm of changes a watcher must ask seldom. */
    private static final Duration QUERY_EVERY = Duration.ofMillis(500);

    /** A burst of four queries, so that a replacement, which is three changes to Consul, is not delayed. */
    private static final Duration SAVED_UP = QUERY_EVERY.multipliedBy(3);

    private final Settings settings;
    private final String service;
    private final Backend.Sink sink;
    private final Runnable wake;
    private @Nullable Future<Catalog.Reading> query;
    private long index;
    private long nextTurnNanos = System.nanoTime() - SAVED_UP.toNanos();
    private Deadline due = Deadline.after(Duration.ZERO);

    /** Whether a plain read is due next, as at the start and when a blocking query has brought no answer. */
    private boolean mustRead = true;

    /** What the watches of one registry share. */
    record Settings(Catalog catalog, WatchSlots slots, Duration waitEach, Duration poll) {}

    ConsulWatch(Settings settings, String service, Backend.Sink sink, Runnable wake) {
        this.settings = settings;
        this.service = service;
        this.sink = sink;
        this.wake = wake;
    }

    @Override
    public Duration step() {
        if (query != null && query.isDone()) {
            collect(query);
            query = null;
        }
        if (query == null && due.hasPassed()) {
            if (mustRead) {
                show(settings.catalog().read(service));
            } else {
                startQuery();
            }
        }
        return query == null ? due.remaining() : Deadline.FOREVER;
    }

    private void startQuery() {
        mustRead = true;
        due = Deadline.after(settings.poll());
        // At index 0 a query would never block. After a fall the next starts from the lower index, as it must.
        long after = Math.max(1, index);
        query = settings.slots().start(() -> settings.catalog().await(service, after, settings.waitEach()), wake);
    }

    private void collect(Future<Catalog.Reading> ended) {
        try {
            if (!ended.isCancelled()) {
                show(ended.get());
            }
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        } catch (ExecutionException e) {
            if (!(e.getCause() instanceof Agent.TurnedAway)) {
                throw e.getCause() instanceof RuntimeException known
                        ? known
                        : new RegistryException("the watch failed", e);
            }
            settings.slots().shrink();
            due = Deadline.after(Duration.ZERO);
        }
    }

    private void show(Catalog.Reading reading) {
        sink.accept(reading.update());
        index = reading.index();
        mustRead = false;
        long now = System.nanoTime();
        long waitNanos = Math.max(nextTurnNanos - now, -SAVED_UP.toNanos());
        due = Deadline.after(Duration.ofNanos(waitNanos));
        nextTurnNanos = now + waitNanos + QUERY_EVERY.toNanos();
    }

    @Override
    public void close() {
        if (query != null) {
            query.cancel(true);
        }
    }
}
