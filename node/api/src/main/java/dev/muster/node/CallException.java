package dev.muster.node;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A call failed. Its {@link #outcome()} says whether the handler ran. */
public final class CallException extends RuntimeException {
    /** What became of the request. */
    public enum Outcome {
        /** The handler did not run and never will, so the call is safe to repeat. */
        NOT_RUN,
        /** The handler threw, or the request or the reply could not be decoded. */
        FAILED,
        /** The request may have arrived: the peer was lost, the deadline passed, or the caller was interrupted. */
        UNKNOWN
    }

    private final Outcome outcome;
    private final @Nullable String code;

    public CallException(Outcome outcome, String message, @Nullable Throwable cause) {
        this(outcome, message, null, cause);
    }

    public CallException(Outcome outcome, String message, @Nullable String code, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
        this.outcome = outcome;
    }

    public Outcome outcome() {
        return outcome;
    }

    /** The code of the {@link HandlerException} that the handler threw, if it threw one. */
    public Optional<String> code() {
        return Optional.ofNullable(code);
    }
}
