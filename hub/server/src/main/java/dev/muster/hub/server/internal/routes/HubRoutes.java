package dev.muster.hub.server.internal.routes;

import dev.muster.discovery.Lease;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.HubStatusBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.directory.Sessions;
import dev.muster.hub.server.internal.http.Call;
import dev.muster.hub.server.internal.http.Listeners;
import dev.muster.hub.server.internal.http.Reply;
import dev.muster.hub.server.internal.http.Route;
import dev.muster.hub.server.internal.registration.Registrations;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.Peers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The routes that describe the hub and look up peers. All are on both listeners. */
public final class HubRoutes {
    private static final int SHOWN_SERVICES = 20;
    private static final List<String> FEATURES =
            List.of(Wire.FEATURE_ATTEMPT_KEY, Wire.FEATURE_ENDPOINTS, Wire.FEATURE_WITHDRAWALS);

    private final Registrations.Parts hub;
    private final HubStore store;
    private final Settings settings;
    private final Listeners listeners;
    private final Sessions sessions;
    private final long startedAtNanos = System.nanoTime();

    public HubRoutes(
            Registrations.Parts hub, HubStore store, Settings settings, Listeners listeners, Sessions sessions) {
        this.sessions = sessions;
        this.hub = hub;
        this.store = store;
        this.settings = settings;
        this.listeners = listeners;
    }

    public List<Route> onBoth() {
        return List.of(
                Route.lookup(Wire.PEER_BY_INSTANCE, call -> peer(store.get(call.instanceId()), "instance")),
                Route.lookup(
                        Wire.PEER_BY_WORKER, call -> peer(store.get(WorkerId.parse(call.path("worker_id"))), "worker")),
                Route.lookup(Wire.HEALTH, call -> Reply.OK).unguarded(),
                Route.lookup(Wire.READY, call -> ready()).unguarded(),
                Route.blocking("GET", Wire.HUB, call -> Reply.json(info(call).tree())),
                Route.blocking("GET", Wire.STATUS, call -> Reply.json(new Json.Raw(status().toJson()))));
    }

    private static Reply peer(@Nullable StoreEntry entry, String kind) {
        if (entry == null) {
            throw new HubException(ErrorCode.NOT_FOUND, "no peer is registered with this " + kind + " id");
        }
        return Reply.json(Json.object("peer", Peers.tree(entry.record().peer())));
    }

    private boolean isReady() {
        return !hub.locks().isClosed() && store.continuity() == Continuity.LIVE;
    }

    private Reply ready() {
        hub.locks().checkOpen();
        hub.authority().checkLive();
        return Reply.OK;
    }

    private HubInfoBody info(Call call) {
        int controlPort = listeners.controlAddress().getPort();
        List<String> features = new ArrayList<>(FEATURES);
        if (call.localPort() == controlPort) {
            features.add(Wire.FEATURE_CONTROL);
        }
        Duration renewAfter = Deadline.shorter(
                Lease.renewAfter(settings.duration(Setting.TTL_MS)), settings.duration(Setting.HEARTBEAT_INTERVAL_MS));
        return new HubInfoBody(
                hub.id(), hub.node().id(), controlPort, hub.extensions().describe(), features, renewAfter);
    }

    public HubStatus status() {
        long revision = hub.directory().revision();
        Map<String, Integer> sizes = hub.directory().sizes();
        Map<String, Integer> largest = new LinkedHashMap<>();
        sizes.entrySet().stream()
                .sorted(Map.Entry.<String, Integer>comparingByValue()
                        .reversed()
                        .thenComparing(Map.Entry.comparingByKey()))
                .limit(SHOWN_SERVICES)
                .forEachOrdered(service -> largest.put(service.getKey(), service.getValue()));
        return new HubStatusBody(
                hub.id(),
                isReady(),
                Duration.ofNanos(System.nanoTime() - startedAtNanos),
                store.kind(),
                store.continuity().name().toLowerCase(Locale.ROOT),
                hub.locks().isPerOwner() ? "per_owner" : "hub_wide",
                hub.capacity().registrations(),
                sizes.size(),
                sizes.values().stream().mapToInt(size -> size).sum(),
                listeners.streams().count(),
                revision,
                largest,
                sessions.leaving(),
                hub.journal().recent());
    }
}
