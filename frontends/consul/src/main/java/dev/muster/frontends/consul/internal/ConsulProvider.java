package dev.muster.frontends.consul.internal;

import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.frontend.Frontend;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import java.time.Duration;

/** Starts the frontend for Consul's HTTP API. */
public final class ConsulProvider implements Frontend.Provider {
    static final String PROTOCOL = "consul";

    @Override
    public String protocol() {
        return PROTOCOL;
    }

    @Override
    public boolean takesRegistrations() {
        return true;
    }

    @Override
    public Duration cache(Settings settings) {
        return settings.get(Setting.CONSUL_CACHE);
    }

    @Override
    public Frontend start(FrontendHub hub, ListenerConfig listener) throws InterruptedException {
        return new ConsulServer(hub, listener);
    }
}
