package dev.muster.hub.server.internal.limits;

import java.util.concurrent.atomic.AtomicLong;

/** The part of the heap that all {@link Quota}s may fill together. Thread-safe. */
record HeapBudget(long maxBytes, AtomicLong usedBytes) {
    /** How full it would be with this much more, where 1 is full. */
    double fillWith(long moreBytes) {
        return (double) (usedBytes.get() + moreBytes) / maxBytes;
    }
}
