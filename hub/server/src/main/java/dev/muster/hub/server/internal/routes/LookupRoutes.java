package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Response;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.watch.CatalogJson;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.Peers;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The routes that read one service or one peer. They are on both listeners, and mostly answer from bytes that are already encoded. */
public final class LookupRoutes {
    /** A larger list is not encoded on an event loop. */
    private static final long MAX_INLINE_BYTES = 256 * 1024;

    private final Catalog catalog;
    private final CatalogJson json;
    private final HubStore store;

    public LookupRoutes(Catalog catalog, CatalogJson json, HubStore store) {
        this.catalog = catalog;
        this.json = json;
        this.store = store;
    }

    public List<Route> onBoth() {
        return List.of(
                Route.inline(
                        "GET",
                        Wire.ENDPOINTS,
                        call -> lookUp(call, ServiceSnapshot.Order.BY_ENDPOINT, json.endpointsReply)),
                Route.inline(
                        "GET",
                        Wire.SERVICE,
                        call -> lookUp(call, ServiceSnapshot.Order.BY_INSTANCE, json.instancesReply)),
                Route.inline(
                        "GET", Wire.PEER_BY_INSTANCE, call -> peer(call, store.get(call.instanceId()), "instance")),
                Route.inline(
                        "GET",
                        Wire.PEER_BY_WORKER,
                        call -> peer(call, store.get(WorkerId.parse(call.path("worker_id"))), "worker")));
    }

    static ServiceKey service(Call call) {
        return new ServiceKey(call.namespace(), Rules.checkService(call.path("service")));
    }

    private Response lookUp(Call call, ServiceSnapshot.Order order, Function<ServiceSnapshot, Reply> encoder) {
        ServiceKey service = service(call);
        ServiceSnapshot snapshot = catalog.snapshot(service, order);
        return snapshot.textBytes() <= MAX_INLINE_BYTES || snapshot.isEncoded(encoder)
                ? snapshot.encoded(encoder)
                : new Response.Costly(later -> catalog.snapshot(service, order).encoded(encoder));
    }

    /** A hub's own entry is in every namespace. */
    static boolean isVisible(StoreRecord record, String namespace) {
        return record.isPinned() || record.namespace().equals(namespace);
    }

    /** A service of a registration. Its credential says which namespace that is in. */
    static ServiceKey service(Call call, @Nullable StoreEntry entry) {
        ServiceKey named = service(call);
        return entry == null ? named : new ServiceKey(entry.record().namespace(), named.name());
    }

    private static Reply peer(Call call, @Nullable StoreEntry entry, String kind) {
        if (entry == null || !isVisible(entry.record(), call.namespace())) {
            throw new HubException(ErrorCode.NOT_FOUND, "no peer is registered with this " + kind + " id");
        }
        return Reply.json(Json.object("peer", Peers.tree(entry.record().peer())));
    }
}
