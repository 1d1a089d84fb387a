package dev.muster.hub.server.internal.directory;

import io.vertx.core.buffer.Buffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Consecutive changes of one service, framed at most once for each kind of stream. Stays on one event loop. */
final class Batch {
    private final String service;
    private final List<Change.OfInstance> ofInstances = new ArrayList<>();
    private final List<Change.OfEndpoint> ofEndpoints = new ArrayList<>();
    private @Nullable Buffer instanceFrames;
    private final Map<Boolean, Buffer> endpointFrames = new HashMap<>(2);

    Batch(String service, List<Change> changes) {
        this.service = service;
        for (Change change : changes) {
            switch (change) {
                case Change.OfInstance instance -> ofInstances.add(instance);
                case Change.OfEndpoint endpoint -> ofEndpoints.add(endpoint);
            }
        }
    }

    List<Change.OfInstance> ofInstances() {
        return ofInstances;
    }

    List<Change.OfEndpoint> ofEndpoints() {
        return ofEndpoints;
    }

    Buffer instanceFrames() {
        if (instanceFrames == null) {
            instanceFrames = Buffer.buffer();
            for (Change.OfInstance change : ofInstances) {
                instanceFrames.appendBuffer(Bodies.frame(change.added() ? "added" : "removed", change.instance()));
            }
        }
        return instanceFrames;
    }

    /** {@code named} frames carry the service's name, for a stream of many services. */
    Buffer endpointFrames(boolean named) {
        return endpointFrames.computeIfAbsent(named, unused -> {
            Buffer frames = Buffer.buffer();
            for (Change.OfEndpoint change : ofEndpoints) {
                Buffer body = Bodies.change(change.revision(), List.of(change));
                frames.appendBuffer(Bodies.frame("change", named ? service : null, body));
            }
            return frames;
        });
    }
}
