package dev.muster.discovery;

import org.jspecify.annotations.Nullable;

/**
 * A registry could not be reached, or did not do what was asked. Unless a subclass says otherwise, a write that failed
 * this way may still have applied. An interrupted call throws this and leaves the thread interrupted.
 */
public class RegistryException extends RuntimeException {
    public RegistryException(String message) {
        super(message);
    }

    public RegistryException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /**
     * Whether the registry answered, changed nothing, and will answer the same until someone acts: it does not accept this
     * client's secret, or what it sent is over a limit.
     */
    public boolean isRefusal() {
        return false;
    }
}
