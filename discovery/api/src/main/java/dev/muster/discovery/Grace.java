package dev.muster.discovery;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Decides what a {@link View} shows. After the registry may have lost state, an endpoint that is missing may only be
 * late, so it is kept until it is seen again or the grace runs out. Does no I/O and is not thread-safe.
 */
final class Grace {
    private final Duration length;
    private final Duration ttl;
    private final MonotonicClock clock;
    private final Map<String, Endpoint> kept = new HashMap<>();
    private @Nullable Update lastUpdate;
    private Update shown = Update.of("", 0, List.of());
    private Deadline graceEnds;
    private boolean startedFromCache;
    /** While out of touch: when the outage will have outlasted the holders' TTL. */
    private @Nullable Deadline outageTooLong;

    Grace(Duration length, Duration ttl, MonotonicClock clock) {
        this.length = length;
        this.ttl = ttl;
        this.clock = clock;
        this.graceEnds = Deadline.after(Duration.ZERO, clock);
    }

    /** Shows a list from an earlier process until the first update. */
    void startFrom(Update cached) {
        shown = cached;
        startedFromCache = true;
    }

    void onUpdate(Update update) {
        // A cached list may be days old, so an outage alone is no reason to trust it over the registry's.
        boolean mayHaveLostState = (startedFromCache || lastUpdate != null)
                && (!shown.generation().equals(update.generation())
                        || (lastUpdate != null && outageTooLong != null && outageTooLong.hasPassed()));
        if (mayHaveLostState) {
            shown.endpoints().forEach(endpoint -> kept.put(endpoint.id(), endpoint));
            graceEnds = Deadline.after(length, clock);
        }
        if (graceEnds.hasPassed()) {
            kept.clear();
        } else if (!kept.isEmpty()) {
            update.endpoints().forEach(endpoint -> kept.remove(endpoint.id()));
            update.departed().forEach(kept::remove);
        }
        outageTooLong = null;
        show(update);
        lastUpdate = update;
    }

    void lostTouch() {
        if (outageTooLong == null) {
            outageTooLong = Deadline.after(ttl, clock);
        }
    }

    /** Ends a grace that has run out. During an outage nobody can be seen again, so the list stands. */
    void tick() {
        if (isCountingDown() && graceEnds.hasPassed()) {
            kept.clear();
            show(requireNonNull(lastUpdate));
        }
    }

    /** How long until {@link #tick()} may have work. */
    Duration nextLook(Duration atMost) {
        return isCountingDown() ? Deadline.shorter(graceEnds.nextLook(), atMost) : atMost;
    }

    Update shown() {
        return shown;
    }

    Set<String> keptIds() {
        return kept.keySet();
    }

    View.Status status() {
        if (lastUpdate == null) {
            return startedFromCache ? View.Status.STALE : View.Status.LOADING;
        }
        return outageTooLong == null && kept.isEmpty() ? View.Status.CURRENT : View.Status.STALE;
    }

    private boolean isCountingDown() {
        return !kept.isEmpty() && outageTooLong == null;
    }

    private void show(Update update) {
        Update next = update;
        if (!kept.isEmpty()) {
            List<Endpoint> all = new ArrayList<>(update.endpoints());
            all.addAll(kept.values());
            next = Update.of(update.generation(), update.revision(), all);
        }
        if (lastUpdate == null && !startedFromCache) {
            shown = next;
        } else if (!next.generation().equals(shown.generation())
                || !next.endpoints().equals(shown.endpoints())) {
            shown = next.withRevision(Math.max(next.revision(), shown.revision() + 1));
        }
    }
}
