package dev.muster.hub.server.internal;

import dev.muster.hub.server.internal.callers.CallerEvent;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.cluster.Replica;
import dev.muster.hub.server.internal.history.History;
import dev.muster.hub.server.internal.registration.Capacity;
import dev.muster.hub.server.internal.registration.Removals;
import dev.muster.hub.server.spi.StoreChange;
import dev.muster.hub.server.spi.StoreEntry;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Hands what the store has applied to every part that follows it. Nothing else alters those parts. */
final class HubReplica implements Replica {
    private final Catalog catalog;
    private final Capacity capacity;
    private final CallerSessions sessions;
    private final History history;
    private final Removals removals;
    private volatile boolean loading = true;
    private boolean restoring;

    HubReplica(Catalog catalog, Capacity capacity, CallerSessions sessions, History history, Removals removals) {
        this.catalog = catalog;
        this.capacity = capacity;
        this.sessions = sessions;
        this.history = history;
        this.removals = removals;
    }

    /** Changes are news from now on. Those before were made before this hub started, so they are not logged or delivered again. */
    void loaded() {
        loading = false;
    }

    void changed(StoreChange change) {
        boolean isNews = !loading;
        if (isNews) {
            history.apply(change);
        }
        if (!restoring) {
            catalog.apply(change);
        }
        capacity.apply(change, catalog.serviceCount());
        if (isNews) {
            removals.apply(change);
        }
    }

    @Override
    public @Nullable Object apply(CallerEvent event, UUID hub, long nowNanos) {
        return sessions.apply(event, hub, nowNanos);
    }

    @Override
    public Image save() {
        return new Image(catalog.save(), sessions.save());
    }

    @Override
    public void restore(Image image, List<StoreEntry> entries, Runnable loadEntries) {
        catalog.restore(image.catalog(), entries);
        sessions.restore(image.callers());
        restoring = true;
        loadEntries.run();
        restoring = false;
    }
}
