package dev.muster.discovery.internal.provider;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.MemoryRegistry;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.Registry;
import dev.muster.discovery.spi.RegistryProvider;
import dev.muster.discovery.spi.RegistryUri;
import java.util.Set;

/** Opens {@code memory:}, a new and empty registry each time. */
public final class MemoryProvider implements RegistryProvider {
    @Override
    public Set<String> schemes() {
        return Set.of("memory");
    }

    @Override
    public Registry open(RegistryUri uri) {
        if (!uri.hosts(0).isEmpty() || !uri.path().isEmpty() || uri.userInfo().isPresent()) {
            throw new MalformedException("the memory registry has no host or path: write memory:");
        }
        uri.parameters();
        return MemoryRegistry.withClock(MonotonicClock.system());
    }
}
