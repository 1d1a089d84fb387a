package dev.muster.hub.server.internal.catalog;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.protocol.Check;
import org.jspecify.annotations.Nullable;

/**
 * An endpoint that an operator added. It has no owner and no TTL.
 *
 * @param failure null while it passes its check, or has none
 */
public record StaticEndpoint(
        Endpoint endpoint, @Nullable Check check, @Nullable CheckFailure failure, Author author) {
    public StaticEndpoint withFailure(@Nullable CheckFailure other) {
        return new StaticEndpoint(endpoint, check, other, author);
    }

    /** Whether the two come from one request, and so differ in their check's result at most. */
    public boolean isSameAs(StaticEndpoint other) {
        return withFailure(null).equals(other.withFailure(null));
    }
}
