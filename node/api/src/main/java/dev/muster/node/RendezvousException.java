package dev.muster.node;

import org.jspecify.annotations.Nullable;

/** A payload could not be staged or pulled. */
public final class RendezvousException extends RuntimeException {
    public RendezvousException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
