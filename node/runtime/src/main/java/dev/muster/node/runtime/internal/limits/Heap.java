package dev.muster.node.runtime.internal.limits;

/** Fits a default limit to the JVM, so that a node refuses work before it runs out of memory. */
public final class Heap {
    private Heap() {}

    /** {@code most}, or one for each {@code heapBytesEach} of the largest heap if that is less. */
    public static int fit(int most, int heapBytesEach) {
        return Math.clamp(Runtime.getRuntime().maxMemory() / heapBytesEach, 1, most);
    }
}
