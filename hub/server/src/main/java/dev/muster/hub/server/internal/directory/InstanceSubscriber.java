package dev.muster.hub.server.internal.directory;

import dev.muster.hub.server.internal.http.EventStream;
import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;

/** The base protocol's watch of a service's instance ids. A reader that falls too far behind is told so and cut off. */
final class InstanceSubscriber implements Subscriber {
    private static final int MAX_BEHIND = 128;

    private final EventStream stream;
    private final List<Buffer> backlog = new ArrayList<>();
    private int behind;

    InstanceSubscriber(EventStream stream) {
        this.stream = stream;
    }

    @Override
    public Executor loop() {
        return stream.loop();
    }

    @Override
    public Buffer opening(Service service) {
        return Bodies.frame("initial", service.instanceIds());
    }

    @Override
    public void deliver(Batch batch) {
        if (batch.ofInstances().isEmpty()) {
            return;
        }
        backlog.add(batch.instanceFrames());
        behind += batch.ofInstances().size();
        if (!stream.isStalled()) {
            catchUp();
        } else if (behind > MAX_BEHIND) {
            missedChanges();
        }
    }

    @Override
    public void missedChanges() {
        backlog.clear();
        stream.write(Directory.disconnected());
        stream.end();
    }

    void catchUp() {
        List<Buffer> frames = List.copyOf(backlog);
        backlog.clear();
        behind = 0;
        frames.forEach(stream::write);
    }
}
