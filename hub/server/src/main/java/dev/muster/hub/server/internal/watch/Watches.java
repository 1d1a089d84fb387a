package dev.muster.hub.server.internal.watch;

import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.EventStream;
import java.util.UUID;

/** Serves the three kinds of event stream from the catalog. Call each method on the stream's event loop. */
public final class Watches {
    private final Catalog catalog;
    private final CatalogJson json;
    private final CallerSessions sessions;
    private final Body greeting;

    public Watches(Catalog catalog, CatalogJson json, CallerSessions sessions, UUID hubId, Settings settings) {
        this.catalog = catalog;
        this.json = json;
        this.sessions = sessions;
        this.greeting = CatalogJson.event(
                "session",
                Json.object(
                        "hub_id", hubId,
                        "keep_alive_ms", settings.get(Setting.KEEP_ALIVE).toMillis(),
                        "max_services", settings.get(Setting.MAX_SESSION_SERVICES)));
    }

    public void watchInstances(ServiceKey service, String watcher, EventStream stream) {
        stream.write(subscribe(service, ServiceSnapshot.Order.BY_INSTANCE, watcher, new InstanceWatch(stream))
                .encoded(CatalogJson.INITIAL_EVENT));
    }

    public void watchEndpoints(ServiceKey service, String watcher, EventStream stream) {
        stream.write(subscribe(service, ServiceSnapshot.Order.BY_ENDPOINT, watcher, new EndpointWatch(stream, null))
                .encoded(json.snapshotEvent));
    }

    private ServiceSnapshot subscribe(ServiceKey service, ServiceSnapshot.Order order, String watcher, Watch watch) {
        sessions.countPlainWatch(service, watcher, 1);
        watch.stream.listen(watch::catchUp, () -> {
            catalog.unsubscribe(service, watch);
            sessions.countPlainWatch(service, watcher, -1);
        });
        return catalog.subscribe(service, order, watch);
    }

    /** Opens or resumes a watch session. */
    public void openSession(UUID secret, String caller, EventStream stream) {
        SessionStream session = new SessionStream(stream, catalog, json);
        stream.listen(session::catchUp, () -> {
            session.unsubscribeAll();
            sessions.disconnected(secret, session);
        });
        sessions.connected(secret, caller, stream.client(), session);
        stream.write(greeting);
    }
}
