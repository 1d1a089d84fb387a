package dev.muster.hub.server.internal.catalog;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The latest endpoints that left on purpose, and have not come back. A returning caller keeps a missing endpoint for a
 * grace, since it may have expired by accident, unless it is told that it is one of these. Thread-safe.
 */
final class Departures {
    private static final int MAX_KEPT = 16_384;

    /** For a caller that does not say what it has seen, and may be new. */
    private static final int MAX_UNASKED = 1_000;

    /** By service and then id, oldest first: the hub's revision when it left. */
    private final Map<ServiceKey, LinkedHashMap<String, Long>> byService = new HashMap<>();

    private final LinkedHashSet<Key> order = new LinkedHashSet<>();

    private record Key(ServiceKey service, String id) {}

    synchronized void add(ServiceKey service, String id, long revision) {
        remove(service, id);
        byService.computeIfAbsent(service, unused -> new LinkedHashMap<>()).put(id, revision);
        order.add(new Key(service, id));
        if (order.size() > MAX_KEPT) {
            Key oldest = order.getFirst();
            remove(oldest.service, oldest.id);
        }
    }

    synchronized void remove(ServiceKey service, String id) {
        if (order.remove(new Key(service, id))) {
            Map<String, Long> ids = requireNonNull(byService.get(service));
            ids.remove(id);
            if (ids.isEmpty()) {
                byService.remove(service);
            }
        }
    }

    synchronized List<CatalogImage.Departure> save() {
        return order.stream()
                .map(key -> new CatalogImage.Departure(
                        key.service,
                        key.id,
                        requireNonNull(
                                requireNonNull(byService.get(key.service)).get(key.id))))
                .toList();
    }

    synchronized void restore(List<CatalogImage.Departure> saved) {
        byService.clear();
        order.clear();
        saved.forEach(departure -> add(departure.service(), departure.id(), departure.revision()));
    }

    /** The ids that left at {@code revision} or later, newest first. */
    synchronized List<String> since(ServiceKey service, @Nullable Long revision) {
        LinkedHashMap<String, Long> ids = byService.get(service);
        return ids == null
                ? List.of()
                : ids.reversed().entrySet().stream()
                        .takeWhile(left -> revision == null || left.getValue() >= revision)
                        .limit(revision == null ? MAX_UNASKED : MAX_KEPT)
                        .map(Map.Entry::getKey)
                        .toList();
    }
}
