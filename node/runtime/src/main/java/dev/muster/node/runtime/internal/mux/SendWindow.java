package dev.muster.node.runtime.internal.mux;

/**
 * How far a producer is ahead of its reader, in frames and in bytes. Credit comes back in the order that it was spent, which
 * tells which frames' bytes have been read. Not thread-safe.
 */
final class SendWindow {
    private final int maxFrames;
    private final long maxBytes;

    /** A ring of the sizes of the frames that are out; its length is a power of two. */
    private int[] sizes = new int[8];

    private int oldest;
    private int frames;
    private long bytes;

    SendWindow(int maxFrames, long maxBytes) {
        this.maxFrames = maxFrames;
        this.maxBytes = maxBytes;
    }

    /** Whether a heartbeat may be sent, for which the bytes do not matter. */
    boolean hasCredit() {
        return frames < maxFrames;
    }

    /** Whether a frame may be sent. Its size does not matter, so that no frame is too large to be sent at all. */
    boolean hasRoom() {
        return hasCredit() && bytes < maxBytes;
    }

    void spend(int frameBytes) {
        if (frames == sizes.length) {
            int[] larger = new int[2 * frames];
            System.arraycopy(sizes, oldest, larger, 0, frames - oldest);
            System.arraycopy(sizes, 0, larger, frames - oldest, oldest);
            sizes = larger;
            oldest = 0;
        }
        sizes[(oldest + frames++) & (sizes.length - 1)] = frameBytes;
        bytes += frameBytes;
    }

    /** Credit beyond what was spent is ignored. */
    void grant(long credit) {
        for (long left = Math.min(credit, frames); left > 0; left--) {
            bytes -= sizes[oldest];
            oldest = (oldest + 1) & (sizes.length - 1);
            frames--;
        }
    }
}
