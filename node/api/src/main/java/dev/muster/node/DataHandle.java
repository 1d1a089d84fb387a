package dev.muster.node;

import dev.muster.node.internal.Handles;

/**
 * Names bytes that were staged for a {@link Rendezvous}. It can be a field of a JSON message.
 *
 * @param owner the node that holds them
 */
public record DataHandle(WorkerId owner, long number) {
    /** Reads what {@link #toString()} writes. */
    public static DataHandle parse(String text) {
        return Handles.parse(text, DataHandle::new);
    }

    @Override
    public String toString() {
        return Handles.bits(owner, number).toString();
    }
}
