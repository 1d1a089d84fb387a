package dev.muster.discovery;

import dev.muster.discovery.spi.ViewCache;
import java.util.Optional;

/**
 * Where callers find instances. Most programs use a {@link View} instead of calling this. Implementations block and fail
 * as a {@link Registrar} does.
 */
public interface Discovery {
    /** The service as it stands. One that nobody registered has no endpoints. */
    Update resolve(String service);

    /** Follows a service until the watcher is closed. */
    Watcher watch(String service);

    /** Where Views keep their last lists, as set by the URI's {@code cache_dir}. */
    default Optional<ViewCache> viewCache() {
        return Optional.empty();
    }
}
