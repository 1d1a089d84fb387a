package dev.muster.frontends.xds;

import dev.muster.hub.server.HubConfig;

/** Turns the frontend on, in a hub that is set up in Java. */
public final class XdsFrontend {
    private XdsFrontend() {}

    /** The config with {@code xds_port} set. With 0 the hub picks a port, which {@code Hub.frontendAddresses} then gives. */
    public static HubConfig onPort(HubConfig config, int port) {
        return config.with("xds_port", port);
    }
}
