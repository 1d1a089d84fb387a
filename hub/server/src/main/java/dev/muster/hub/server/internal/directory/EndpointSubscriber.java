package dev.muster.hub.server.internal.directory;

import dev.muster.hub.server.internal.http.EventStream;
import io.vertx.core.buffer.Buffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * A watch of a service's endpoints. While the reader is stalled its changes are merged by id, so what is held for it never
 * exceeds the list it last saw plus the list as it is.
 */
final class EndpointSubscriber implements Subscriber {
    private static final long BYTES_PER_MERGED_CHANGE = 100;

    private final EventStream stream;
    private final @Nullable String sessionService;
    private final Map<String, Change.OfEndpoint> backlog = new LinkedHashMap<>(0);
    private long backlogRevision;

    /** @param sessionService the service's name if the stream is a session's, which names it in each event */
    EndpointSubscriber(EventStream stream, @Nullable String sessionService) {
        this.stream = stream;
        this.sessionService = sessionService;
    }

    @Override
    public Executor loop() {
        return stream.loop();
    }

    @Override
    public Buffer opening(Service service) {
        return Bodies.frame("snapshot", sessionService, service.endpoints());
    }

    @Override
    public void deliver(Batch batch) {
        if (stream.isStalled()) {
            int before = backlog.size();
            batch.ofEndpoints().forEach(this::merge);
            stream.held((backlog.size() - before) * BYTES_PER_MERGED_CHANGE);
        } else if (!batch.ofEndpoints().isEmpty()) {
            catchUp();
            stream.write(batch.endpointFrames(sessionService != null));
        }
    }

    @Override
    public void missedChanges() {
        stream.write(Directory.disconnected());
        stream.end();
    }

    private void merge(Change.OfEndpoint change) {
        backlogRevision = change.revision();
        Change.OfEndpoint earlier = backlog.remove(change.id());
        boolean readerHasIt = (earlier == null ? change : earlier).wasListed();
        if (readerHasIt || change.member() != null) {
            backlog.put(
                    change.id(), new Change.OfEndpoint(change.revision(), change.id(), readerHasIt, change.member()));
        }
    }

    void catchUp() {
        if (!backlog.isEmpty()) {
            Buffer merged = Bodies.change(backlogRevision, backlog.values());
            dropBacklog();
            stream.write(Bodies.frame("change", sessionService, merged));
        }
    }

    void dropBacklog() {
        stream.held(-backlog.size() * BYTES_PER_MERGED_CHANGE);
        backlog.clear();
    }
}
