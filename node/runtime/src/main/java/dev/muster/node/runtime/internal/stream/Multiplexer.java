package dev.muster.node.runtime.internal.stream;

import dev.muster.node.StreamHandle;
import dev.muster.node.internal.StreamTerms;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The data path on which all streams between two nodes share one connection each way. */
public interface Multiplexer {
    /** The keys of its versions, the better first. */
    List<String> PATHS = List.of("messenger-mux-v2", "messenger-mux-v1");

    int LANES = 16;

    SendPath open(StreamHandle anchor, long session, StreamTerms terms, SenderSignals signals) throws IOException;

    /** Completes when all that is now queued has been written. */
    CompletableFuture<Void> whenWritten();

    /** Zero for a path that is not the mux. */
    static int version(String path) {
        return PATHS.contains(path) ? PATHS.size() - PATHS.indexOf(path) : 0;
    }

    static int lanes(String path) {
        return version(path) > 1 ? LANES : 1;
    }
}
