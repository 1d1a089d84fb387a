package dev.muster.node;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A stream could not be opened, was cut short, or brought an error. */
public final class StreamException extends RuntimeException {
    /** What happened. */
    public enum Reason {
        /** The stream was not opened. */
        REFUSED,
        /** The producer reported an error, or an item could not be decoded. */
        FAILED,
        /** The other end was lost, or the producer closed without finishing. */
        DROPPED,
        /** The reader was closed, or its node shut down. */
        CANCELLED,
        /** No producer came, or a send found no room, in time. */
        TIMED_OUT,
        /** The waiting thread was interrupted. The stream is as it was. */
        INTERRUPTED,
        /** This node has shut down. */
        SHUT_DOWN
    }

    private final Reason reason;
    private final @Nullable String code;

    public StreamException(Reason reason, String message, @Nullable Throwable cause) {
        this(reason, message, null, cause);
    }

    public StreamException(Reason reason, String message, @Nullable String code, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
        this.reason = reason;
    }

    public Reason reason() {
        return reason;
    }

    /** The code of the {@link HandlerException} that the handler threw, if it threw one. */
    public Optional<String> code() {
        return Optional.ofNullable(code);
    }
}
