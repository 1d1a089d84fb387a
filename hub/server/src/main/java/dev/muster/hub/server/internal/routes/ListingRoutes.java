package dev.muster.hub.server.internal.routes;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.directory.Directory;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.node.internal.Peers;
import java.util.List;
import java.util.TreeSet;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The routes that list every endpoint or every instance at once: for people, and for Prometheus. */
public final class ListingRoutes {
    private final Directory directory;
    private final HubStore store;

    /** Each of these reads the whole directory, so they take turns and leave the other cores to lookups. */
    private final Semaphore turn = new Semaphore(1, true);

    public ListingRoutes(Directory directory, HubStore store) {
        this.directory = directory;
        this.store = store;
    }

    public List<Route> onBoth() {
        return List.of(
                Route.blocking("GET", Wire.SEARCH, call -> inTurn(() -> EndpointSearch.answer(directory, call))),
                Route.blocking(
                        "GET",
                        Wire.PROMETHEUS_TARGETS,
                        call -> inTurn(() -> PrometheusTargets.answer(directory, call))));
    }

    public Route onControl() {
        return Route.blocking("GET", Wire.INSTANCES, call -> inTurn(this::instances))
                .guarded();
    }

    private Reply inTurn(Supplier<Reply> listing) throws InterruptedException {
        if (!turn.tryAcquire(10, SECONDS)) {
            throw new HubException(ErrorCode.UNAVAILABLE, "the hub is busy with other listings: try again");
        }
        try {
            return listing.get();
        } finally {
            turn.release();
        }
    }

    private Reply instances() {
        Stream<Object> instances = store.list().stream()
                .map(StoreEntry::record)
                .map(record -> Json.object(
                        "peer",
                        Peers.tree(record.peer()),
                        "extensions",
                        new TreeSet<>(record.extensions().keySet()),
                        "pinned",
                        record.isPinned()));
        return Reply.jsonArray("{\"instances\":", instances, "}");
    }
}
