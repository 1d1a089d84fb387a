package dev.muster.hub.client.internal;

import dev.muster.discovery.RegistryException;
import org.jspecify.annotations.Nullable;

/** A request got no answer of the hub's own. */
final class NoAnswerException extends RegistryException {
    private final boolean sent;

    NoAnswerException(String message, boolean sent, @Nullable Throwable cause) {
        super(message, cause);
        this.sent = sent;
    }

    /** False only if the request is known never to have left. */
    boolean mayHaveArrived() {
        return sent;
    }
}
