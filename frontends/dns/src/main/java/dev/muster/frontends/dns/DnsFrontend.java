package dev.muster.frontends.dns;

import dev.muster.hub.server.HubConfig;

/** Turns the frontend on, in a hub that is set up in Java. */
public final class DnsFrontend {
    private DnsFrontend() {}

    /** The config with {@code dns_port} set. With 0 the hub picks a port, which {@code Hub.frontendAddresses} then gives. */
    public static HubConfig onPort(HubConfig config, int port) {
        return config.with("dns_port", port);
    }
}
