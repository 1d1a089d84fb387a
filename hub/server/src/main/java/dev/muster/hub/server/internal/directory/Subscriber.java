package dev.muster.hub.server.internal.directory;

import io.vertx.core.buffer.Buffer;
import java.util.concurrent.Executor;

/** One watch of one service. It is used only on its event loop. */
interface Subscriber {
    Executor loop();

    /** The first frame, from the service as it stands. */
    Buffer opening(Service service);

    void deliver(Batch batch);

    /** Changes were dropped before it could be given them, so it must end its stream. */
    void missedChanges();
}
