package dev.muster.node.runtime.internal.stream;

import dev.muster.node.internal.StreamTerms;
import java.time.Duration;

/** As {@code StreamOptions} documents them. */
public record StreamSettings(
        Duration heartbeat,
        int windowItems,
        int windowBytes,
        Duration anchorLifetime,
        Duration ticketLifetime,
        Duration sendTimeout,
        int maxStreams,
        boolean mux) {
    /** Rust's producers keep to their credit and not to the bytes, so this many frames of any size may come. */
    private static final int FRAMES_OF_ANY_SIZE = 32;

    StreamTerms terms(String path, long session, int lane) {
        return Multiplexer.version(path) == 0
                ? new StreamTerms(path, heartbeat, session, 0, 0, windowBytes, 0)
                : new StreamTerms(
                        path,
                        heartbeat,
                        session,
                        Math.min(windowItems, FRAMES_OF_ANY_SIZE),
                        windowItems,
                        windowBytes,
                        lane);
    }
}
