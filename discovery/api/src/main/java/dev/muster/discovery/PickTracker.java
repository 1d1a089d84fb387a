package dev.muster.discovery;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.registry.LruMaps;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** A {@link View}'s endpoints, each with its open picks. The View's lock guards every change; picks only read. */
final class PickTracker {
    private static final int MAX_PREFERENCES = 32;

    private final Duration sideline;
    private final MonotonicClock clock;
    private final Runnable onDrained;
    private final Set<Usage> retired = new HashSet<>();
    private final Map<Predicate<?>, Preference> preferences = LruMaps.map(MAX_PREFERENCES);
    private final AtomicLong version = new AtomicLong();
    private volatile List<Candidate> candidates = List.of();

    record Candidate(Endpoint endpoint, Usage usage) {
        long weight() {
            return endpoint.weight();
        }
    }

    /** {@code onDrained} runs when the last pick of an endpoint that has left is closed. */
    PickTracker(Duration sideline, MonotonicClock clock, Runnable onDrained) {
        this.sideline = sideline;
        this.clock = clock;
        this.onDrained = onDrained;
    }

    /** Rises after each change of the candidates, and each sidelining. */
    long version() {
        return version.get();
    }

    /** Selections with equal conditions share a preference, so one that is made for a single pick knows of earlier losses. */
    Preference preference(Predicate<? super Endpoint> condition) {
        Preference made = new Preference(condition, clock);
        Preference known = preferences.putIfAbsent(condition, made);
        if (known == null) {
            made.observe(this::candidates);
        }
        return requireNonNullElse(known, made);
    }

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
        version.incrementAndGet();
        for (Preference preference : preferences.values().toArray(new Preference[0])) {
            Tasks.notify(known -> known.observe(this::candidates), preference);
        }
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
        private final Failures failures = new Failures(sideline, clock);
        private volatile long idHash;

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

        int openPicks() {
            return open.get();
        }

        Failures failures() {
            return failures;
        }

        void failed(int roundOfPick, boolean unreachable) {
            if (failures.failed(roundOfPick, unreachable)) {
                version.incrementAndGet();
            }
        }

        /** The same in every process. It is made at first use, since few callers pick by key. */
        long idHash() {
            if (idHash == 0) {
                idHash = UUID.nameUUIDFromBytes(id.getBytes(UTF_8)).getMostSignificantBits();
            }
            return idHash;
        }
    }
}
