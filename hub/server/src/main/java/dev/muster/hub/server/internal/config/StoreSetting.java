package dev.muster.hub.server.internal.config;

import dev.muster.discovery.spi.RegistryUri;

/** The value of {@code store}. */
public sealed interface StoreSetting {
    record Memory() implements StoreSetting {}

    record Disk() implements StoreSetting {}

    /** A store in another server, which a provider opens. */
    record Remote(RegistryUri uri) implements StoreSetting {}
}
