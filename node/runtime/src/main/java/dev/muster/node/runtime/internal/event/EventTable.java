package dev.muster.node.runtime.internal.event;

import static java.util.Objects.requireNonNull;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * This node's events. An entry is reused with its next generation, so a finished event takes no memory unless it was
 * poisoned. Futures complete outside the lock.
 */
final class EventTable {
    static final int MAX_PENDING = 1_000_000;
    static final int REMEMBERED_POISONS = 16_384;
    private static final long LAST_GENERATION = 0xFFFF_FFFFL;
    private static final EventResult UNKNOWN = EventResult.poisoned("its owner has no such event");
    private static final EventResult FORGOTTEN =
            EventResult.poisoned("it ended so long ago that its owner has forgotten how");

    private final List<Entry> entries = new ArrayList<>();
    private final Deque<Entry> free = new ArrayDeque<>();
    private final SequencedMap<Long, EventResult> poisons = new LinkedHashMap<>();

    private static final class Entry {
        private final long index;
        private long generation;

        /** Up to this generation, one with no poison on record may yet have been poisoned. */
        private long forgotten;

        /** Null once the generation is complete. */
        private @Nullable Waiters waiters;

        Entry(long index) {
            this.index = index;
        }
    }

    synchronized long create() {
        if (free.isEmpty()) {
            if (entries.size() >= MAX_PENDING) {
                throw new IllegalStateException("this node has " + MAX_PENDING + " pending events");
            }
            entries.add(new Entry(entries.size()));
            free.add(entries.getLast());
        }
        Entry entry = free.remove();
        entry.waiters = new Waiters();
        return entry.index << Integer.SIZE | ++entry.generation;
    }

    synchronized boolean isComplete(long number) {
        return pending(number) == null;
    }

    /** Cancel the future to give up the wait. */
    synchronized CompletableFuture<EventResult> await(long number) {
        Waiters waiters = pending(number);
        if (waiters == null) {
            return CompletableFuture.completedFuture(outcome(number));
        }
        CompletableFuture<EventResult> wait = waiters.add();
        var unused = wait.whenComplete((outcome, cancelled) -> forget(waiters, wait));
        return wait;
    }

    private synchronized void forget(Waiters waiters, CompletableFuture<EventResult> wait) {
        waiters.remove(wait);
    }

    /** Completes the event if it is pending. Returns how it has ended, now or before. */
    EventResult complete(long number, EventResult outcome) {
        List<CompletableFuture<EventResult>> waits;
        synchronized (this) {
            Waiters waiters = pending(number);
            if (waiters == null) {
                return outcome(number);
            }
            Entry entry = requireNonNull(entry(number));
            entry.waiters = null;
            if (entry.generation < LAST_GENERATION) {
                free.add(entry);
            }
            if (!outcome.isTriggered()) {
                remember(number, outcome);
            }
            waits = waiters.take();
        }
        waits.forEach(wait -> wait.complete(outcome));
        return outcome;
    }

    private void remember(long number, EventResult poison) {
        poisons.put(number, poison);
        if (poisons.size() > REMEMBERED_POISONS) {
            long oldest = poisons.pollFirstEntry().getKey();
            requireNonNull(entry(oldest)).forgotten = oldest & LAST_GENERATION;
        }
    }

    private @Nullable Entry entry(long number) {
        long index = number >>> Integer.SIZE;
        return index < entries.size() ? entries.get((int) index) : null;
    }

    private @Nullable Waiters pending(long number) {
        Entry entry = entry(number);
        return entry != null && entry.generation == (number & LAST_GENERATION) ? entry.waiters : null;
    }

    private EventResult outcome(long number) {
        Entry entry = entry(number);
        long generation = number & LAST_GENERATION;
        if (entry == null || generation == 0 || generation > entry.generation) {
            return UNKNOWN;
        }
        return poisons.getOrDefault(number, generation <= entry.forgotten ? FORGOTTEN : EventResult.TRIGGERED);
    }
}
