package dev.muster.hub.server.internal.history;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** How many registrations have begun and ended under this hub, by cause. Thread-safe. */
public final class RegistrationCounts {
    private final Map<Cause, Long> counts = new ConcurrentHashMap<>();

    public void add(Cause cause) {
        counts.merge(cause, 1L, Long::sum);
    }

    public long of(Cause cause) {
        return counts.getOrDefault(cause, 0L);
    }
}
