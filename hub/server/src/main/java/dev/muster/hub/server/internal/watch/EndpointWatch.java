package dev.muster.hub.server.internal.watch;

import dev.muster.hub.server.internal.catalog.Change;
import dev.muster.hub.server.internal.catalog.ChangeBatch;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.EventStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A watch of a service's endpoints. While the reader is stalled its changes are merged by id, so it is sent only how each
 * id ended.
 */
final class EndpointWatch extends Watch {
    private static final long BYTES_PER_MERGED_CHANGE = 64;

    private final @Nullable ServiceKey named;
    private final Map<String, Change.OfEndpoint> backlog = new LinkedHashMap<>(0);
    private long backlogRevision;
    private long backlogBytes;
    private LongSupplier discardedBytes = () -> 0;

    /** @param named the service if the stream is a session's, which names it in each event */
    EndpointWatch(EventStream stream, @Nullable ServiceKey named) {
        super(stream);
        this.named = named;
    }

    @Override
    public void changed(ChangeBatch batch) {
        if (stream.isStalled()) {
            long before = backlogBytes;
            discardedBytes = batch.discardedBytes();
            batch.ofEndpoints().forEach(this::merge);
            stream.held(backlogBytes - before);
        } else if (!batch.ofEndpoints().isEmpty()) {
            catchUp();
            stream.write(batch.encoded(named == null ? CatalogJson.CHANGE_EVENTS : CatalogJson.NAMED_CHANGE_EVENTS));
        }
    }

    private void merge(Change.OfEndpoint change) {
        backlogRevision = change.revision();
        Change.OfEndpoint earlier = backlog.remove(change.id());
        backlogBytes -= earlier == null ? 0 : bytesOf(earlier);
        boolean readerHasIt = (earlier == null ? change : earlier).wasListed();
        // A session is told even of an id that came and went unseen, since its caller may keep that id from an earlier
        // list.
        if (readerHasIt || change.member() != null || named != null) {
            backlog.put(
                    change.id(),
                    readerHasIt == change.wasListed()
                            ? change
                            : new Change.OfEndpoint(change.revision(), change.id(), readerHasIt, change.member()));
            backlogBytes += bytesOf(change);
        }
    }

    /** A member that is still listed costs nothing more, but the id of a removed one does. */
    private static long bytesOf(Change.OfEndpoint change) {
        return BYTES_PER_MERGED_CHANGE
                + (change.member() == null
                        ? BYTES_PER_MERGED_CHANGE + 2L * change.id().length()
                        : 0);
    }

    @Override
    void catchUp() {
        if (!backlog.isEmpty()) {
            Body merged = CatalogJson.ofChanges(
                    CatalogJson.changeEvent(named, backlogRevision, List.copyOf(backlog.values())),
                    backlog.size(),
                    discardedBytes);
            dropBacklog();
            stream.write(merged);
        }
    }

    void dropBacklog() {
        stream.held(-backlogBytes);
        backlogBytes = 0;
        backlog.clear();
    }
}
