package dev.muster.hub.protocol;

import dev.muster.discovery.RegistryException;
import dev.muster.hub.protocol.internal.Tokens;
import dev.muster.hub.protocol.internal.Wire;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An error that the hub answers. An extension throws one to refuse; a client receives one. */
public final class HubException extends RegistryException {
    private final ErrorCode code;
    private final @Nullable String reason;
    private final boolean notReady;

    /** The message goes to the client as it is. */
    public HubException(ErrorCode code, String message) {
        this(code, message, null, false);
    }

    private HubException(ErrorCode code, String message, @Nullable String reason, boolean notReady) {
        super(message);
        this.code = code;
        this.reason = reason;
        this.notReady = notReady;
    }

    /** An {@link ErrorCode#UNAVAILABLE} given before any work was done, so another hub may be tried. */
    public static HubException notReady(String message) {
        return new HubException(ErrorCode.UNAVAILABLE, message, null, true);
    }

    /** A copy with a word that refines the code. */
    public HubException withReason(String reason) {
        return new HubException(code, String.valueOf(getMessage()), reason, notReady);
    }

    public ErrorCode code() {
        return code;
    }

    /** A word that refines the code, such as {@code expired}, {@code replaced}, {@code token} or {@code limit}. */
    public Optional<String> reason() {
        return Optional.ofNullable(reason);
    }

    @Override
    public boolean isRefusal() {
        return code == ErrorCode.BAD_REQUEST || Wire.REASON_LIMIT.equals(reason) || Tokens.isAccessDenied(this);
    }

    /** Whether this came from {@link #notReady}. */
    public boolean isNotReady() {
        return notReady;
    }
}
