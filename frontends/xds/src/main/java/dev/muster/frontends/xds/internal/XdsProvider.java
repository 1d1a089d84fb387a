package dev.muster.frontends.xds.internal;

import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.frontend.Frontend;
import dev.muster.hub.server.internal.frontend.FrontendHub;

/** Starts the xDS frontend. */
public final class XdsProvider implements Frontend.Provider {
    static final String PROTOCOL = "xds";

    @Override
    public String protocol() {
        return PROTOCOL;
    }

    @Override
    public boolean takesRegistrations() {
        return false;
    }

    @Override
    public Frontend start(FrontendHub hub, ListenerConfig listener) throws InterruptedException {
        return new XdsServer(hub, listener);
    }
}
