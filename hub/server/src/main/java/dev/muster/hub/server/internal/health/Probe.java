package dev.muster.hub.server.internal.health;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.io.IOException;

/** One way to try a server. */
public interface Probe {
    /** Returns if the server is ready. An exception's message is fit to show, and holds no secret. */
    void run(Deadline deadline) throws IOException;
}
