package dev.muster.node.runtime.internal.mux;

import dev.muster.node.internal.StreamTerms;
import dev.muster.node.runtime.internal.stream.StreamFrames;

/**
 * A reader's account of one producer's credit. Any producer may be the terms' {@code credit} ahead. One that goes further
 * has taken up the wide credit, and must keep to the bytes as well. Not thread-safe.
 */
final class ReceiveWindow {
    private final StreamTerms terms;
    private boolean wide;

    /** The frames that have come, and whose credit has not been returned. */
    private int owed;

    private int taken;
    private long takenBytes;
    private long unreadBytes;

    ReceiveWindow(StreamTerms terms) {
        this.terms = terms;
    }

    /** Returns false if the producer had no right to send it. */
    boolean receive(int frameBytes) {
        if (owed >= terms.credit()) {
            boolean small = frameBytes <= StreamFrames.HEARTBEAT.length;
            if (owed >= terms.wideCredit() || (unreadBytes >= terms.bytes() && !small)) {
                return false;
            }
            wide = true;
        }
        owed++;
        unreadBytes += frameBytes;
        return true;
    }

    /** Returns the credit to grant now. It is saved up, but never so much that the producer would wait with all read. */
    int take(int frames, long bytes) {
        taken += frames;
        takenBytes += bytes;
        unreadBytes -= bytes;
        boolean worthSending =
                taken >= (wide ? terms.wideCredit() / 4 : terms.credit() / 2) || takenBytes >= terms.bytes() / 4;
        if (!worthSending || unreadBytes >= terms.bytes()) {
            return 0;
        }
        int granted = taken;
        owed -= granted;
        taken = 0;
        takenBytes = 0;
        return granted;
    }

    boolean isSpent() {
        return owed >= (wide ? terms.wideCredit() : terms.credit());
    }
}
