package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Peers;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The routes that list everything of a kind. A long listing is made as its reader takes it, so it is never in memory whole. */
public final class ListingRoutes {
    /** What an instance's id takes once it has left the store. */
    private static final long ID_BYTES = 64;

    private final Catalog catalog;
    private final HubStore store;

    public ListingRoutes(Catalog catalog, HubStore store) {
        this.catalog = catalog;
        this.store = store;
    }

    public List<Route> onBoth() {
        return List.of(
                Route.costly(Wire.SERVICES, call -> services(call.namespace())),
                Route.costly(Wire.SEARCH, call -> EndpointSearch.answer(catalog, call)),
                Route.costly(Wire.PROMETHEUS_TARGETS, call -> PrometheusTargets.answer(catalog, call)));
    }

    public Route onControl() {
        return Route.costly(Wire.INSTANCES, call -> instances(call.namespace())).guarded();
    }

    static Reply listing(String before, Supplier<Stream<Object>> trees, String after, LongSupplier retainedBytes) {
        return Reply.json(Body.lazy(Body.jsonArray(before, () -> trees.get().map(Json::bytes), after), 0, retainedBytes)
                .bufferedIfSmall());
    }

    private Reply services(String namespace) {
        return listing("{\"services\":", () -> catalog.services(namespace).map(ServiceKey::name), "}", () -> 0);
    }

    private Reply instances(String namespace) {
        List<InstanceId> ids = store.list().stream()
                .filter(entry -> LookupRoutes.isVisible(entry.record(), namespace))
                .map(StoreEntry::instanceId)
                .toList();
        Supplier<Stream<Object>> instances = () -> ids.stream()
                .map(id -> Optional.ofNullable(store.get(id)))
                .filter(Optional::isPresent)
                .map(entry -> tree(entry.orElseThrow().record()));
        return listing("{\"instances\":", instances, "}", () -> ID_BYTES * ids.size());
    }

    private static Object tree(StoreRecord record) {
        return Json.object(
                "peer",
                Peers.tree(record.peer()),
                "extensions",
                new TreeSet<>(record.extensions().keySet()),
                "pinned",
                record.isPinned());
    }
}
