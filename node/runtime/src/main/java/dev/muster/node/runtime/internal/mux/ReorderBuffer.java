package dev.muster.node.runtime.internal.mux;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Puts one slot's frames in order. They come out of it when Rust stages a batch, and later ones overtake it. Not thread-safe. */
final class ReorderBuffer {
    private final int maxAhead;
    private final Map<Integer, byte[]> held = new HashMap<>();
    private int next;

    ReorderBuffer(int first, int maxAhead) {
        this.next = first;
        this.maxAhead = maxAhead;
    }

    /** Passes on every frame that is now due, and drops a repeat. Returns false if this one is too far ahead to hold. */
    boolean accept(int sequence, byte[] frame, Consumer<byte[]> due) {
        int ahead = sequence - next;
        if (ahead == 0) {
            for (byte[] now = frame; now != null; now = held.isEmpty() ? null : held.remove(next)) {
                next++;
                due.accept(now);
            }
        } else if (ahead > maxAhead) {
            return false;
        } else if (ahead > 0) {
            held.putIfAbsent(sequence, frame);
        }
        return true;
    }

    boolean isHolding() {
        return !held.isEmpty();
    }
}
