package dev.muster.discovery.internal.backend;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.LeaseExpiredException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.discovery.internal.registry.RegistryClosed;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.spi.ViewCache;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Makes a registry of a {@link Backend}: checks input, shares watches, and cleans up after unanswered writes. */
public final class BackendRegistry implements Registry {
    private static final int MAX_UNANSWERED = 65_536;

    private final Backend backend;
    private final SharedWatches watches;
    private final Optional<ViewCache> viewCache;

    /** Leases whose write got no answer, by service and id. One that is listed would seem to its Hold to be a rival. */
    private final Map<String, Lease> unanswered = LruMaps.map(MAX_UNANSWERED);

    private volatile boolean closed;

    public BackendRegistry(Backend backend) {
        this(backend, Optional.empty());
    }

    public BackendRegistry(Backend backend, Optional<ViewCache> viewCache) {
        this.viewCache = viewCache;
        this.backend = backend;
        this.watches = new SharedWatches(backend);
    }

    private Backend backend() {
        if (closed) {
            throw new RegistryClosed();
        }
        return backend;
    }

    @Override
    public Lease register(String service, Endpoint endpoint, Duration ttl) {
        return register(service, endpoint, ttl, false).orElseThrow();
    }

    @Override
    public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
        return register(service, endpoint, ttl, true);
    }

    private Optional<Lease> register(String service, Endpoint endpoint, Duration ttl, boolean ifAbsent) {
        Rules.checkRegistration(service, endpoint, ttl);
        String key = key(service, endpoint);
        Lease doubtful = unanswered.get(key);
        // A retry keeps the lease that its first try listed, since replacing it would leave a gap.
        if (ifAbsent
                && doubtful != null
                && doubtful.endpoint().equals(endpoint)
                && doubtful.ttl().equals(ttl)
                && backend().renew(doubtful)
                && unanswered.remove(key, doubtful)) {
            return Optional.of(doubtful);
        }
        removeUnanswered(key);
        return backend().draft(service, endpoint, ttl, ifAbsent).filter(lease -> {
            try {
                return backend.put(lease, ifAbsent);
            } catch (RegistryException e) {
                unanswered.put(key, lease);
                throw e;
            }
        });
    }

    private void removeUnanswered(String key) {
        Lease doubtful = unanswered.get(key);
        if (doubtful != null) {
            backend().remove(doubtful);
            unanswered.remove(key, doubtful);
        }
    }

    private static String key(String service, Endpoint endpoint) {
        return service + "/" + endpoint.id();
    }

    @Override
    public void renew(Lease lease) {
        if (!backend().renew(lease)) {
            throw new LeaseExpiredException(lease);
        }
    }

    @Override
    public Lease update(Lease lease, Endpoint endpoint) {
        Rules.checkUpdate(lease.endpoint(), endpoint);
        Lease updated = Lease.of(lease.service(), endpoint, lease.ttl(), lease.token());
        if (!backend().update(updated)) {
            throw new LeaseExpiredException(lease);
        }
        return updated;
    }

    @Override
    public void deregister(Lease lease) {
        backend().remove(lease);
        removeUnanswered(key(lease.service(), lease.endpoint()));
    }

    @Override
    public Update resolve(String service) {
        return backend().read(Rules.checkService(service));
    }

    @Override
    public Watcher watch(String service) {
        return watches.watch(Rules.checkService(service));
    }

    @Override
    public Optional<ViewCache> viewCache() {
        return viewCache;
    }

    @Override
    public List<String> services() {
        return backend().candidates().stream()
                .distinct()
                .filter(Rules::isService)
                .filter(name -> !backend.read(name).endpoints().isEmpty())
                .sorted()
                .toList();
    }

    @Override
    public void close() {
        closed = true;
        watches.close();
        backend.close();
    }
}
