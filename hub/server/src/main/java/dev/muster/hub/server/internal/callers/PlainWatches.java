package dev.muster.hub.server.internal.callers;

import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The open watches, on any hub, that never say when they have let go. Not thread-safe. */
final class PlainWatches {
    private final Map<UUID, CallersImage.PlainWatch> byConnection = new HashMap<>();

    /** By service and then watcher, how many are open. */
    private final Map<ServiceKey, Map<String, Integer>> counts = new HashMap<>();

    void add(CallersImage.PlainWatch watch) {
        byConnection.put(watch.opened().connection(), watch);
        count(watch.opened(), 1);
    }

    void remove(UUID connection) {
        CallersImage.PlainWatch watch = byConnection.remove(connection);
        if (watch != null) {
            count(watch.opened(), -1);
        }
    }

    private void count(CallerEvent.WatchOpened watch, int change) {
        Map<String, Integer> watchers = counts.computeIfAbsent(watch.service(), unused -> new HashMap<>(2));
        watchers.merge(watch.watcher(), change, (had, more) -> had + more == 0 ? null : had + more);
        if (watchers.isEmpty()) {
            counts.remove(watch.service());
        }
    }

    List<String> watchersOf(ServiceKey service) {
        return List.copyOf(counts.getOrDefault(service, Map.of()).keySet());
    }

    List<CallersImage.PlainWatch> all() {
        return List.copyOf(byConnection.values());
    }
}
