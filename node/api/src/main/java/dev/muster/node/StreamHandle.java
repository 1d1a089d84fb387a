package dev.muster.node;

import dev.muster.node.internal.Handles;

/**
 * Names an {@link Anchor}, so that a producer can attach to it. It can be a field of a JSON message.
 *
 * @param owner the node that reads
 * @param number unsigned; its top bit marks an anchor for many producers
 */
public record StreamHandle(WorkerId owner, long number) {
    /** Reads what {@link #toString()} writes. */
    public static StreamHandle parse(String text) {
        return Handles.parse(text, StreamHandle::new);
    }

    @Override
    public String toString() {
        return Handles.bits(owner, number).toString();
    }
}
