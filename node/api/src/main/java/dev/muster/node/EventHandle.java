package dev.muster.node;

import dev.muster.node.internal.Handles;

/**
 * Names one {@link Event}, and never a later one. It can be a field of a JSON message.
 *
 * @param owner the node that made it
 * @param number the owner's entry in the high half, and that entry's generation in the low
 */
public record EventHandle(WorkerId owner, long number) {
    /** Reads what {@link #toString()} writes. */
    public static EventHandle parse(String text) {
        return Handles.parse(text, EventHandle::new);
    }

    @Override
    public String toString() {
        return Handles.bits(owner, number).toString();
    }
}
