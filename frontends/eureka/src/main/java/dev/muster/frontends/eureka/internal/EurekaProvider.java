package dev.muster.frontends.eureka.internal;

import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.frontend.Frontend;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import dev.muster.hub.server.internal.http.Route;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Starts the frontend for Eureka's REST API. */
public final class EurekaProvider implements Frontend.Provider {
    static final String PROTOCOL = "eureka";

    @Override
    public String protocol() {
        return PROTOCOL;
    }

    @Override
    public boolean takesRegistrations() {
        return true;
    }

    /** A provider finds out that it is unknown with its next heartbeat, and those are 30 s apart. */
    @Override
    public Duration timeToReturn() {
        return Duration.ofSeconds(35);
    }

    @Override
    public Duration cache(Settings settings) {
        return settings.get(Setting.EUREKA_CACHE);
    }

    @Override
    public Frontend start(FrontendHub hub, ListenerConfig listener) throws InterruptedException {
        RecentChanges changes = new RecentChanges(hub.clock());
        List<Route> routes = Stream.concat(new FetchRoutes(hub, changes).routes(), new InstanceRoutes(hub).routes())
                .toList();
        InetSocketAddress address = hub.http().listen(listener, new EurekaDialect(), routes);
        hub.catalog().listen(changes);
        return new Running(address, routes);
    }

    private record Running(InetSocketAddress address, List<Route> routes) implements Frontend {
        @Override
        public void stop() {}
    }
}
