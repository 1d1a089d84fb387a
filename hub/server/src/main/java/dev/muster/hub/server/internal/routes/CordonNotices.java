package dev.muster.hub.server.internal.routes;

import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.node.InstanceId;
import java.util.Map;
import java.util.TreeMap;

/** Tells a provider, in the answer to its registration or its heartbeat, where an operator keeps it unlisted. */
public final class CordonNotices {
    private final Catalog catalog;
    private final TimedStore store;

    public CordonNotices(Catalog catalog, TimedStore store) {
        this.catalog = catalog;
        this.store = store;
    }

    /** By service, why. It takes a lock only for a service that has an unlisted member. */
    Map<String, String> of(InstanceId owner) {
        StoreEntry entry = catalog.policies().isEmpty() ? null : store.get(owner);
        if (entry == null) {
            return Map.of();
        }
        Map<String, String> reasons = new TreeMap<>();
        entry.record().services().forEach((name, endpoint) -> {
            ServiceKey service = new ServiceKey(entry.record().namespace(), name);
            if (catalog.counts(service).unlisted() > 0) {
                catalog.member(service, endpoint.id())
                        .flatMap(Member::exclusion)
                        .ifPresent(why -> reasons.put(name, why.describe()));
            }
        });
        return reasons;
    }
}
