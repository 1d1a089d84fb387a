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
    private volatile List<Candidate> candidates = List.of();

    record Candidate(Endpoint endpoint, Usage usage) {}

    /** {@code onDrained} runs when the last pick of an endpoint that has left is closed. */
    PickTracker(Duration sideline, MonotonicClock clock, Runnable onDrained) {
        this.sideline = sideline;
        this.clock = clock;
        this.onDrained = onDrained;
    }

    /** The list is a new object after every change. */
    List<Candidate> candidates() {
        return candidates;
    }

    /** The old list and the new are both sorted by id, so one pass over each matches them. */
    void replace(List<Endpoint> endpoints) {
        List<Candidate> previous = candidates;
        List<Candidate> next = new ArrayList<>(endpoints.size());
        List<Candidate> gone = new ArrayList<>();
        int at = 0;
        for (Endpoint endpoint : endpoints) {
            while (at < previous.size() && isBefore(previous.get(at).endpoint(), endpoint)) {
                gone.add(previous.get(at++));
            }
            boolean stays =
                    at < previous.size() && isSameServer(previous.get(at).endpoint(), endpoint);
            next.add(new Candidate(endpoint, stays ? previous.get(at++).usage() : new Usage(endpoint.id())));
        }
        gone.addAll(previous.subList(at, previous.size()));
        show(next, gone);
    }

    /** When an id departed and is listed again, its open picks belong to the endpoint that left. */
    void retirePicksOf(Set<String> ids) {
        List<Candidate> gone = ids.isEmpty()
                ? List.of()
                : candidates.stream()
                        .filter(candidate -> ids.contains(candidate.usage().id))
                        .toList();
        if (!gone.isEmpty()) {
            List<Candidate> next = new ArrayList<>(candidates);
            next.replaceAll(candidate -> ids.contains(candidate.usage().id)
                    ? new Candidate(candidate.endpoint(), new Usage(candidate.usage().id))
                    : candidate);
            show(next, gone);
        }
    }

    private void show(List<Candidate> next, List<Candidate> gone) {
        candidates = Collections.unmodifiableList(next);
        for (Candidate candidate : gone) {
            candidate.usage().isRetired = true;
            retired.add(candidate.usage());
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
