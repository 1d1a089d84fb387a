package dev.muster.hub.server.internal.watch;

import dev.muster.hub.server.internal.catalog.ChangeBatch;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.EventStream;
import java.util.ArrayList;
import java.util.List;

/** The base protocol's watch of a service's instance ids. A reader that falls too far behind is told so and cut off. */
final class InstanceWatch extends Watch {
    private static final int MAX_BEHIND = 128;

    private final List<Body> backlog = new ArrayList<>();
    private int behind;

    InstanceWatch(EventStream stream) {
        super(stream);
    }

    @Override
    public void changed(ChangeBatch batch) {
        if (batch.ofInstances().isEmpty()) {
            return;
        }
        backlog.add(batch.encoded(CatalogJson.INSTANCE_EVENTS));
        behind += batch.ofInstances().size();
        if (!stream.isStalled()) {
            catchUp();
        } else if (behind > MAX_BEHIND) {
            missedChanges();
        }
    }

    @Override
    void catchUp() {
        backlog.forEach(stream::write);
        backlog.clear();
        behind = 0;
    }
}
