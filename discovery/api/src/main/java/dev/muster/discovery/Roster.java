package dev.muster.discovery;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.Deadline;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A {@link View}'s endpoints, each with its open picks. The View's lock guards every change; picks only read. */
final class Roster {
    private final Duration sideline;
    private final MonotonicClock clock;
    private final Runnable onDrained;
    private final Set<Usage> retired = new HashSet<>();
    private Map<String, Seat> seatsById = Map.of();
    private volatile List<Seat> seats = List.of();

    record Seat(Endpoint endpoint, Usage usage) {}

    /** {@code onDrained} runs when the last pick of an endpoint that has left is closed. */
    Roster(Duration sideline, MonotonicClock clock, Runnable onDrained) {
        this.sideline = sideline;
        this.clock = clock;
        this.onDrained = onDrained;
    }

    /** A new list after every change. */
    List<Seat> seats() {
        return seats;
    }

    void replace(List<Endpoint> endpoints) {
        Map<String, Seat> previous = new HashMap<>(seatsById);
        Map<String, Seat> next = LinkedHashMap.newLinkedHashMap(endpoints.size());
        for (Endpoint endpoint : endpoints) {
            Seat old = previous.get(endpoint.id());
            boolean sameServer = old != null
                    && old.endpoint().port() == endpoint.port()
                    && old.endpoint().host().equals(endpoint.host());
            Usage usage =
                    sameServer ? requireNonNull(previous.remove(endpoint.id())).usage() : new Usage(endpoint.id());
            next.put(endpoint.id(), new Seat(endpoint, usage));
        }
        seatsById = next;
        seats = List.copyOf(next.values());
        for (Seat gone : previous.values()) {
            gone.usage().isRetired = true;
            retired.add(gone.usage());
        }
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
