package dev.muster.hub.server.internal.catalog;

import java.util.List;
import java.util.Map;

/**
 * What a {@link Catalog} knows beyond the store's entries.
 *
 * @param revisions of each service that has a member
 * @param departures the oldest first
 */
public record CatalogImage(long revision, Map<ServiceKey, Long> revisions, List<Departure> departures) {
    /** An endpoint that left on purpose, and the catalog's revision then. */
    public record Departure(ServiceKey service, String id, long revision) {}
}
