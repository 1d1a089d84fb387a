package dev.muster.hub.server.internal.watch;

import dev.muster.hub.server.internal.catalog.Change;
import dev.muster.hub.server.internal.catalog.ChangeBatch;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.EventStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A watch of a service's endpoints. While the reader is stalled its changes are merged by id, so it is sent only how each
 * id ended.
 */
final class EndpointWatch extends Watch {
    private static final long BYTES_PER_MERGED_CHANGE = 200;

    private final @Nullable ServiceKey named;
    private final Map<String, Change.OfEndpoint> backlog = new LinkedHashMap<>(0);
    private long backlogRevision;

    /** @param named the service if the stream is a session's, which names it in each event */
    EndpointWatch(EventStream stream, @Nullable ServiceKey named) {
        super(stream);
        this.named = named;
    }

    @Override
    public void changed(ChangeBatch batch) {
        if (stream.isStalled()) {
            int before = backlog.size();
            batch.ofEndpoints().forEach(this::merge);
            stream.held((backlog.size() - before) * BYTES_PER_MERGED_CHANGE);
        } else if (!batch.ofEndpoints().isEmpty()) {
            catchUp();
            stream.write(batch.encoded(named == null ? CatalogJson.CHANGE_EVENTS : CatalogJson.NAMED_CHANGE_EVENTS));
        }
    }

    private void merge(Change.OfEndpoint change) {
        backlogRevision = change.revision();
        Change.OfEndpoint earlier = backlog.remove(change.id());
        boolean readerHasIt = (earlier == null ? change : earlier).wasListed();
        // A session is told even of an id that came and went unseen, since its caller may keep that id from an earlier
        // list.
        if (readerHasIt || change.member() != null || named != null) {
            backlog.put(
                    change.id(), new Change.OfEndpoint(change.revision(), change.id(), readerHasIt, change.member()));
        }
    }

    @Override
    void catchUp() {
        if (!backlog.isEmpty()) {
            Body merged = Body.of(CatalogJson.changeEvent(named, backlogRevision, List.copyOf(backlog.values())));
            dropBacklog();
            stream.write(merged);
        }
    }

    void dropBacklog() {
        stream.held(-backlog.size() * BYTES_PER_MERGED_CHANGE);
        backlog.clear();
    }
}
