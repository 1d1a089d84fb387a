package dev.muster.hub.server;

import org.jspecify.annotations.Nullable;

/** A hub could not start, for a reason other than its config. Every step it had taken has been undone. */
public final class HubStartException extends RuntimeException {
    public HubStartException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
