package dev.muster.discovery.internal.registry;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Update;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A service's latest update, at a revision that never falls. A change costs only its own size: the list is made when
 * someone asks for it, once for however many changes. Not thread-safe.
 */
final class LatestUpdate {
    private static final int LEAST_CHANGES_TO_FOLD = 1024;

    /** The changes that are not yet in {@link #folded}, by id. An empty one is a removal. */
    private final Map<String, Optional<Endpoint>> changes = new HashMap<>();

    private Update folded;
    private long revision;
    private long offset;

    LatestUpdate(Update first) {
        folded = first;
        revision = first.revision();
    }

    long revision() {
        return revision;
    }

    void replace(Update update) {
        if (update.revision() + offset <= revision) {
            // The departure of an id that is still listed is news that a withdrawal waits for, so it needs a revision.
            boolean same = get().equals(update.withRevision(update.revision() + offset))
                    && update.endpoints().stream()
                            .noneMatch(endpoint -> update.departed().contains(endpoint.id()));
            offset = revision + (same ? 0 : 1) - update.revision();
        }
        changes.clear();
        revision = update.revision() + offset;
        folded = update.withRevision(revision);
    }

    void change(long at, Collection<Endpoint> put, Collection<String> removed) {
        offset = Math.max(offset, revision + 1 - at);
        revision = at + offset;
        removed.forEach(id -> changes.put(id, Optional.empty()));
        put.forEach(endpoint -> changes.put(endpoint.id(), Optional.of(endpoint)));
        // Ids that come and go would pile up behind a watcher that never asks.
        if (changes.size() > Math.max(LEAST_CHANGES_TO_FOLD, folded.endpoints().size())) {
            fold();
        }
    }

    Update get() {
        if (folded.revision() != revision) {
            fold();
        }
        return folded;
    }

    private void fold() {
        List<Endpoint> endpoints = new ArrayList<>(folded.endpoints());
        endpoints.removeIf(endpoint -> changes.containsKey(endpoint.id()));
        changes.values().forEach(change -> change.ifPresent(endpoints::add));
        changes.clear();
        folded = Update.of(folded.generation(), revision, endpoints);
    }
}
