package dev.muster.discovery.etcd.internal;

import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.backend.BackendRegistry;
import dev.muster.discovery.internal.provider.UriOptions;
import dev.muster.discovery.spi.RegistryProvider;
import dev.muster.discovery.spi.RegistryUri;
import java.util.Set;

/** Opens {@code etcd://}. */
public final class EtcdProvider implements RegistryProvider {
    @Override
    public Set<String> schemes() {
        return Set.of("etcd");
    }

    @Override
    public Registry open(RegistryUri uri) {
        EtcdUri parsed = new EtcdUri(uri, UriOptions.CACHE_DIR);
        String prefix = parsed.prefix("/muster");
        return new BackendRegistry(
                new EtcdBackend(new Etcd(parsed), prefix), parsed.options().viewCache(prefix, parsed.members()));
    }
}
