package dev.muster.hub.server.internal.cluster;

import dev.muster.hub.server.internal.callers.CallerEvent;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.callers.CallersImage;
import dev.muster.hub.server.internal.catalog.CatalogImage;
import dev.muster.hub.server.internal.history.Event;
import dev.muster.hub.server.internal.history.History;
import dev.muster.hub.server.spi.StoreEntry;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The parts of a hub, beyond its store's entries, that the log alters and a snapshot holds. One thread at a time calls this. */
public interface Replica {
    record Image(CatalogImage catalog, CallersImage callers, List<History.Entry> history) {}

    /** The time of the log's entry that is about to be applied. */
    void setTime(Instant stamped);

    /** Adds to the history. */
    void note(Event event);

    /** As {@link CallerSessions#apply}. */
    @Nullable
    Object apply(CallerEvent event, UUID hub, long nowNanos);

    Image save();

    /** Takes a snapshot's state in place of its own. It runs {@code load}, which gives the store these entries and rules. */
    void restore(Image image, List<StoreEntry> entries, Map<String, String> rules, Runnable load);
}
