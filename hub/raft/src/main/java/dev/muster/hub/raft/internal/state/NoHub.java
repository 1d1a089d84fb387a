package dev.muster.hub.raft.internal.state;

import dev.muster.hub.raft.internal.format.Batch;
import dev.muster.hub.raft.internal.format.Snapshot;
import dev.muster.hub.server.internal.callers.CallerEvent;
import dev.muster.hub.server.internal.callers.CallersImage;
import dev.muster.hub.server.internal.catalog.CatalogImage;
import dev.muster.hub.server.internal.cluster.Replica;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.spi.StoreEntry;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Stands in for the hub where only the registrations and the rules are wanted. */
public final class NoHub implements Replica, ReplicatedState.Observer {
    @Override
    public @Nullable Object apply(CallerEvent event, UUID hub, long nowNanos) {
        return null;
    }

    @Override
    public Image save() {
        return new Image(
                new CatalogImage(0, Map.of(), List.of()),
                new CallersImage(0, List.of(), List.of(), List.of(), List.of(), Map.of(), List.of()),
                List.of());
    }

    @Override
    public void restore(Image image, List<StoreEntry> entries, Map<String, String> rules, Runnable load) {
        load.run();
    }

    @Override
    public void setTime(Instant stamped) {}

    @Override
    public void note(Event event) {}

    @Override
    public void applied(Batch batch, List<@Nullable Object> results) {}

    @Override
    public void processesChanged(Map<UUID, Snapshot.HubProcess> processes, boolean skipped) {}
}
