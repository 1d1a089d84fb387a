package dev.muster.hub.server.internal.watch;

import dev.muster.discovery.internal.json.Json;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.callers.WatchConnection;
import dev.muster.hub.server.internal.catalog.Catalog;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.catalog.ServiceSnapshot;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.http.Body;
import dev.muster.hub.server.internal.http.EventStream;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Serves the three kinds of event stream from the catalog. Call each method on the stream's event loop. */
public final class Watches {
    private final Catalog catalog;
    private final CatalogJson json;
    private final CallerSessions sessions;
    private final Body greeting;

    public Watches(
            Catalog catalog,
            CatalogJson json,
            CallerSessions sessions,
            UUID hubId,
            Settings settings,
            boolean clustered) {
        this.catalog = catalog;
        this.json = json;
        this.sessions = sessions;
        Map<String, @Nullable Object> session = Json.object(
                "hub_id", hubId,
                "keep_alive_ms", settings.get(Setting.KEEP_ALIVE).toMillis(),
                "max_services", settings.get(Setting.MAX_SESSION_SERVICES));
        if (clustered) {
            session.put("cluster", true);
        }
        this.greeting = CatalogJson.event("session", session);
    }

    public void watchInstances(ServiceKey service, String watcher, EventStream stream) {
        new PlainWatch(service, ServiceSnapshot.Order.BY_INSTANCE, CatalogJson.INITIAL_EVENT, new InstanceWatch(stream))
                .open(watcher);
    }

    public void watchEndpoints(ServiceKey service, String watcher, EventStream stream) {
        new PlainWatch(service, ServiceSnapshot.Order.BY_ENDPOINT, json.snapshotEvent, new EndpointWatch(stream, null))
                .open(watcher);
    }

    /** A watch of one service, which is sent its list once withdrawals count it. */
    private final class PlainWatch implements WatchConnection {
        private final ServiceKey service;
        private final ServiceSnapshot.Order order;
        private final Function<ServiceSnapshot, Body> firstEvent;
        private final Watch watch;
        private boolean ended;

        PlainWatch(
                ServiceKey service,
                ServiceSnapshot.Order order,
                Function<ServiceSnapshot, Body> firstEvent,
                Watch watch) {
            this.service = service;
            this.order = order;
            this.firstEvent = firstEvent;
            this.watch = watch;
        }

        void open(String watcher) {
            Runnable uncount = sessions.watch(service, watcher, this);
            watch.stream.listen(watch::catchUp, () -> {
                ended = true;
                catalog.unsubscribe(service, watch);
                uncount.run();
            });
        }

        @Override
        public void accepted() {
            watch.executor().execute(() -> {
                if (!ended) {
                    watch.stream.write(catalog.subscribe(service, order, watch).encoded(firstEvent));
                }
            });
        }

        @Override
        public void close() {
            watch.executor().execute(watch::missedChanges);
        }
    }

    /** Opens or resumes a watch session. */
    public void openSession(UUID caller, String name, EventStream stream) {
        SessionStream session = new SessionStream(stream, catalog, json, greeting);
        Runnable disconnect = sessions.connect(caller, name, stream.client(), session);
        stream.listen(session::catchUp, () -> {
            session.unsubscribeAll();
            disconnect.run();
        });
    }
}
