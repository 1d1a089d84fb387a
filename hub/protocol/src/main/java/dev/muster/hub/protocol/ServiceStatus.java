package dev.muster.hub.protocol;

import dev.muster.discovery.Endpoint;
import java.util.List;
import java.util.Optional;

/**
 * Every endpoint that a service has, listed or not, from {@code GET /v1/services/{service}/status}.
 *
 * <p>Only Muster implements this and its nested type, so a later release may add methods.
 */
public interface ServiceStatus {
    /** Sorted by id. */
    List<Entry> endpoints();

    /** The body of that answer. */
    String toJson();

    /** One endpoint. */
    interface Entry {
        /** As it was registered. */
        Endpoint endpoint();

        /** The weight that callers see, which a split changes; 0 if it is unlisted. */
        int listedWeight();

        /** Why it is not listed, on one line, for a person; empty if it is. */
        Optional<String> unlisted();

        /** Whether an operator added it. */
        boolean isStatic();

        /** Whether it waits for the first result of its check. */
        boolean isUnchecked();
    }
}
