package dev.muster.hub.client.internal;

import dev.muster.discovery.Registry;
import dev.muster.discovery.spi.RegistryProvider;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.hub.client.HubClient;
import java.util.Set;

/** Opens {@code hub://}. */
public final class HubProvider implements RegistryProvider {
    @Override
    public Set<String> schemes() {
        return Set.of("hub");
    }

    @Override
    public Registry open(RegistryUri uri) {
        return HubClient.builder(uri).connect();
    }
}
