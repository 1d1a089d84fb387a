package dev.muster.node.runtime.internal.limits;

import dev.muster.discovery.internal.net.OpenFiles;
import dev.muster.node.spi.Frame;

/** A node's bounds, as its builder documents them. By default, half of the open files are left for the replies' connections. */
public record Limits(
        int inFlight,
        long inFlightBytes,
        long queuedBytes,
        long stagedBytes,
        int frameBytes,
        int connections,
        long partialFrameBytes) {
    /** Up to this size, messages are bounded well enough by their number. */
    public static final int SMALL_MESSAGE_BYTES = 4096;

    public static final Limits DEFAULTS = new Limits(
            Heap.fit(65_536, 32 * 1024),
            Heap.fit(256 << 20, 8),
            Heap.fit(32 << 20, 8),
            Heap.fit(1 << 30, 3),
            Frame.MAX_BYTES,
            Math.min(Heap.fit(500_000, 8 * 1024), OpenFiles.limit() / 2),
            Heap.fit(512 << 20, 4));
}
