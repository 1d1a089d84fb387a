package dev.muster.hub.server.internal.directory;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.Deadline;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The endpoints that withdrew in a hub's first minute. A caller that comes over from the previous hub keeps every endpoint
 * that it has not seen again, so it must be told of those that left before it arrived. {@link Sessions} guards it.
 */
final class EarlyDepartures {
    private static final Duration PERIOD = Duration.ofMinutes(1);
    private static final int MAX_IDS = 65_536;

    private final Map<String, Set<String>> idsByService = new HashMap<>();
    private final Deadline ends;
    private int count;

    EarlyDepartures(MonotonicClock clock) {
        ends = Deadline.after(PERIOD, clock);
    }

    void add(String service, String id) {
        if (!ends.hasPassed()
                && count < MAX_IDS
                && idsByService
                        .computeIfAbsent(service, name -> new HashSet<>())
                        .add(id)) {
            count++;
        }
    }

    List<String> of(String service) {
        if (ends.hasPassed()) {
            idsByService.clear();
        }
        return List.copyOf(idsByService.getOrDefault(service, Set.of()));
    }
}
