package dev.muster.hub.client.internal.http;

import dev.muster.discovery.RegistryException;
import org.jspecify.annotations.Nullable;

/** A request got no answer, or one that is not a hub's. */
public final class NoAnswerException extends RegistryException {
    private final boolean sent;

    NoAnswerException(String message, boolean sent, @Nullable Throwable cause) {
        super(message, cause);
        this.sent = sent;
    }

    /** Whether this is the failure of a request that got no answer, and is not known to have stayed here. */
    public static boolean mayHaveArrived(RegistryException failure) {
        return failure instanceof NoAnswerException unanswered && unanswered.sent;
    }
}
