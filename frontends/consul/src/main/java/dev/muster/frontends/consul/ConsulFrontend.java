package dev.muster.frontends.consul;

import dev.muster.hub.server.HubConfig;

/** Turns the frontend on, in a hub that is set up in Java. */
public final class ConsulFrontend {
    private ConsulFrontend() {}

    /** The config with {@code consul_port} set. With 0 the hub picks a port, which {@code Hub.frontendAddresses} then gives. */
    public static HubConfig onPort(HubConfig config, int port) {
        return config.with("consul_port", port);
    }
}
