package dev.muster.hub.server.internal.catalog;

import dev.muster.node.InstanceId;
import org.jspecify.annotations.Nullable;

/** One change to a service, in one of the two ways to list it. */
public sealed interface Change {
    /** An instance joined or left. */
    record OfInstance(InstanceId instance, boolean added) implements Change {}

    /**
     * What is listed under an id changed.
     *
     * @param member what is listed now, or null
     */
    record OfEndpoint(
            long revision,
            String id,
            boolean wasListed,
            @Nullable Member member) implements Change {}
}
