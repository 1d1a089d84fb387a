package dev.muster.node;

import dev.muster.node.internal.ErrorText;
import org.jspecify.annotations.Nullable;

/**
 * Fails a call or a streamed reply with a code, which the caller reads from {@link CallException#code()} or
 * {@link StreamException#code()}. Throw it from a handler.
 */
public class HandlerException extends RuntimeException {
    private final String code;

    /**
     * @param code 1 to 64 of {@code A-Z a-z 0-9 . _ -}
     * @throws dev.muster.discovery.MalformedException if the code has another form
     */
    public HandlerException(String code, String message) {
        this(code, message, null);
    }

    /** The cause is only logged by the handler's node. */
    public HandlerException(String code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = ErrorText.checkCode(code);
    }

    public final String code() {
        return code;
    }
}
