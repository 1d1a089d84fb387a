package dev.muster.discovery;

/**
 * Where callers find instances. Most programs use a {@link View} instead of calling this. Implementations block and fail
 * as a {@link Registrar} does.
 */
public interface Discovery {
    /** The service as it stands. One that nobody registered has no endpoints. */
    Update resolve(String service);

    /** Follows a service until the watcher is closed. */
    Watcher watch(String service);
}
