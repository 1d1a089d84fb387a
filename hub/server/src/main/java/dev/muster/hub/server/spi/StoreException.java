package dev.muster.hub.server.spi;

/** A store call failed, and is known to have changed nothing. */
public final class StoreException extends RuntimeException {
    public StoreException(String message) {
        super(message);
    }

    public StoreException(String message, Throwable cause) {
        super(message, cause);
    }
}
