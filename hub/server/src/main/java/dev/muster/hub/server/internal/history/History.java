package dev.muster.hub.server.internal.history;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.hub.protocol.internal.HubStatusBody;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Counts the registrations and removals that the store applies, and keeps the latest changes to services. Thread-safe. */
public final class History {
    private static final int KEPT = 100;

    private final Deque<HubStatus.Change> recent = new ArrayDeque<>();
    private final Map<Cause, Long> counts = new EnumMap<>(Cause.class);

    public synchronized void apply(StoreChange change) {
        switch (change) {
            case StoreChange.Written written
            when !written.after().record().isPinned() -> written(written.before(), written.after());
            case StoreChange.Removed removed
            when !removed.before().record().isPinned() ->
                removed(removed.before().record(), Cause.of(removed.cause()));
            default -> {}
        }
    }

    private void written(@Nullable StoreEntry before, StoreEntry after) {
        StoreRecord record = after.record();
        if (before == null) {
            registered(record, Map.of(), Cause.REGISTERED);
        } else if (before.incarnation() == after.incarnation()) {
            moved(before.record().services(), record.services(), Cause.JOINED);
        } else if (Cause.ofReplacement(before.record(), record) == Cause.RETURNED) {
            registered(record, before.record().services(), Cause.RETURNED);
        } else {
            removed(before.record(), Cause.REPLACED);
            registered(record, Map.of(), Cause.REGISTERED);
        }
    }

    private void registered(StoreRecord record, Map<String, Endpoint> before, Cause cause) {
        counts.merge(cause, 1L, Long::sum);
        moved(before, record.services(), cause == Cause.RETURNED ? Cause.JOINED : cause);
    }

    private void moved(Map<String, Endpoint> before, Map<String, Endpoint> after, Cause ofArrivals) {
        keepAllBut(after, before.keySet(), ofArrivals);
        keepAllBut(before, after.keySet(), Cause.WITHDREW);
    }

    private void removed(StoreRecord record, Cause cause) {
        counts.merge(cause, 1L, Long::sum);
        keepAllBut(record.services(), Set.of(), cause);
    }

    private void keepAllBut(Map<String, Endpoint> memberships, Set<String> unchanged, Cause cause) {
        memberships.forEach((service, endpoint) -> {
            if (!unchanged.contains(service)) {
                recent.addFirst(new HubStatusBody.Change(
                        Instant.now(), service, endpoint.id(), endpoint.address(), cause.isArrival(), cause.word()));
                if (recent.size() > KEPT) {
                    recent.removeLast();
                }
            }
        });
    }

    /** The newest first. */
    public synchronized List<HubStatus.Change> recent() {
        return List.copyOf(recent);
    }

    public synchronized long count(Cause cause) {
        return counts.getOrDefault(cause, 0L);
    }
}
