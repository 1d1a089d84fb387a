package dev.muster.discovery;

/** A {@link View} has nothing to pick. No call was made, so it is safe to try again. */
public final class NoEndpointException extends RuntimeException {
    private final View.Status status;

    NoEndpointException(String message, View.Status status) {
        super(message);
        this.status = status;
    }

    /** The View's status at the time, which tells a service that is empty from one that has not loaded. */
    public View.Status status() {
        return status;
    }
}
