package dev.muster.hub.server.internal.catalog;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What one of the store's rules now says. Each kind has a value that stands for there being none. */
public sealed interface Rule {
    /** A namespace's cordons are one rule, so that two which together would empty a service cannot pass each other. */
    record Cordons(String namespace, List<Cordon> cordons) implements Rule {}

    record OfSplit(ServiceKey service, @Nullable Split split) implements Rule {}

    record OfStatic(ServiceKey service, String id, @Nullable StaticEndpoint endpoint) implements Rule {}
}
