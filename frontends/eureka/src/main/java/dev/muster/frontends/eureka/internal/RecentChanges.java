package dev.muster.frontends.eureka.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MonotonicClock;
import dev.muster.hub.server.internal.catalog.CatalogListener;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The instances that have changed in the last three minutes, which is what a delta holds. Thread-safe. */
final class RecentChanges implements CatalogListener {
    static final Duration WINDOW = Duration.ofMinutes(3);

    private static final int MAX_CHANGES = 10_000;

    private final MonotonicClock clock;

    /** The oldest comes first. */
    private final SequencedMap<Key, Change> changes = new LinkedHashMap<>();

    private long completeSinceNanos;

    private record Key(ServiceKey service, String id) {}

    /** @param last the member as callers were last shown it */
    record Change(ServiceKey service, Member last, long atNanos) {}

    RecentChanges(MonotonicClock clock) {
        this.clock = clock;
        this.completeSinceNanos = clock.nanos();
    }

    @Override
    public synchronized void changed(
            ServiceKey service, @Nullable Member before, @Nullable Member after, long revision) {
        Stream.of(after, before)
                .filter(member -> member != null && Instance.statusOf(member).isPresent())
                .findFirst()
                .ifPresent(last -> {
                    changes.putLast(new Key(service, last.endpoint().id()), new Change(service, last, clock.nanos()));
                    trim();
                });
    }

    private void trim() {
        while (!changes.isEmpty()) {
            long oldest = requireNonNull(changes.firstEntry()).getValue().atNanos;
            if (changes.size() <= MAX_CHANGES && clock.nanos() - oldest < WINDOW.toNanos()) {
                return;
            }
            changes.pollFirstEntry();
            completeSinceNanos = Math.max(completeSinceNanos, oldest);
        }
    }

    @Override
    public synchronized void reset() {
        completeSinceNanos = clock.nanos();
    }

    /** Whether none is missing, as some are after a start or a flood. */
    synchronized boolean areComplete() {
        return clock.nanos() - completeSinceNanos >= WINDOW.toNanos();
    }

    synchronized List<Change> in(String namespace) {
        trim();
        return changes.values().stream()
                .filter(change -> change.service.namespace().equals(namespace))
                .toList();
    }
}
