package dev.muster.node.runtime.internal.stream;

import java.util.concurrent.CompletableFuture;

/** A producer's end of a data path. Thread-safe, and never blocks. It reports to the producer's {@link SenderSignals}. */
public interface SendPath {
    /** Queues a frame. If there is no room, or the path has ended, returns false; the signals hear when there is room. */
    boolean offer(byte[] frame);

    /** Sends a heartbeat, if there is room. */
    void heartbeat();

    /** Queues the last frame, for which there is always room. Only the first call counts. */
    void end(byte[] terminal);

    /** Completes when all that is now queued has left the process, and fails if it cannot. */
    CompletableFuture<Boolean> written();

    /** Gives up the path, with nothing more to say. */
    void abort();
}
