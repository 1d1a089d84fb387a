package dev.muster.discovery;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A {@link View}'s endpoints, each with its open picks. The View's lock guards every change; picks only read. */
final class PickTracker {
    private final Duration sideline;
    private final MonotonicClock clock;
    private final Runnable onDrained;
    private final Set<Usage> retired = new HashSet<>();
    private volatile List<Seat> seats = List.of();

    record Seat(Endpoint endpoint, Usage usage) {}

    /** {@code onDrained} runs when the last pick of an endpoint that has left is closed. */
    PickTracker(Duration sideline, MonotonicClock clock, Runnable onDrained) {
        this.sideline = sideline;
        this.clock = clock;
        this.onDrained = onDrained;
    }

    /** A new list after every change. */
    List<Seat> seats() {
        return seats;
    }

    /** The old list and the new are both sorted by id, so one pass over each matches them. */
    void replace(List<Endpoint> endpoints) {
        List<Seat> previous = seats;
        List<Seat> next = new ArrayList<>(endpoints.size());
        List<Seat> gone = new ArrayList<>();
        int at = 0;
        for (Endpoint endpoint : endpoints) {
            while (at < previous.size() && isBefore(previous.get(at).endpoint(), endpoint)) {
                gone.add(previous.get(at++));
            }
            boolean stays =
                    at < previous.size() && isSameServer(previous.get(at).endpoint(), endpoint);
            next.add(new Seat(endpoint, stays ? previous.get(at++).usage() : new Usage(endpoint.id())));
        }
        gone.addAll(previous.subList(at, previous.size()));
        show(next, gone);
    }

    /** For ids that departed and are listed again: the picks that are open belong to the endpoint that left. */
    void retirePicksOf(Set<String> ids) {
        List<Seat> gone = ids.isEmpty()
                ? List.of()
                : seats.stream().filter(seat -> ids.contains(seat.usage().id)).toList();
        if (!gone.isEmpty()) {
            List<Seat> next = new ArrayList<>(seats);
            next.replaceAll(seat ->
                    ids.contains(seat.usage().id) ? new Seat(seat.endpoint(), new Usage(seat.usage().id)) : seat);
            show(next, gone);
        }
    }

    private void show(List<Seat> next, List<Seat> gone) {
        seats = Collections.unmodifiableList(next);
        for (Seat seat : gone) {
            seat.usage().isRetired = true;
            retired.add(seat.usage());
        }
    }

    private static boolean isBefore(Endpoint a, Endpoint b) {
        return a.id().compareTo(b.id()) < 0;
    }

    private static boolean isSameServer(Endpoint a, Endpoint b) {
        return a.id().equals(b.id()) && a.port() == b.port() && a.host().equals(b.host());
    }

    /** The ids that have left the list and still have an open pick. */
    Set<String> retiredInUse() {
        retired.removeIf(usage -> usage.open.get() == 0);
        return retired.stream().map(usage -> usage.id).collect(Collectors.toCollection(HashSet::new));
    }

    /** What callers are doing with one server. */
    final class Usage {
        private final String id;
        private final AtomicInteger open = new AtomicInteger();
        private volatile boolean isRetired;
        private volatile @Nullable Deadline sidelinedUntil;

        private Usage(String id) {
            this.id = id;
        }

        /**
         * Counts a pick, then checks that the endpoint is still listed. The View retires, then reads the count, so one of
         * the two always sees the other.
         */
        boolean tryOpen() {
            open.incrementAndGet();
            if (isRetired) {
                close();
                return false;
            }
            return true;
        }

        void close() {
            if (open.decrementAndGet() == 0 && isRetired) {
                onDrained.run();
            }
        }

        void sideline() {
            sidelinedUntil = Deadline.after(sideline, clock);
        }

        boolean isSidelined() {
            Deadline until = sidelinedUntil;
            return until != null && !until.hasPassed();
        }
    }
}
