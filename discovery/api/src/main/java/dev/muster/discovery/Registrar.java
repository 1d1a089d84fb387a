package dev.muster.discovery;

import dev.muster.discovery.internal.registry.Rules;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Where instances announce themselves. Most programs use a {@link Hold} instead of calling this.
 *
 * <p>Implementations are thread-safe. Each call blocks for a bounded time, honours interruption, throws {@link
 * MalformedException} before any I/O if its input breaks a rule, and {@link RegistryException} if the registry fails.
 */
public interface Registrar {
    /** Lists an endpoint until {@code ttl} after its last renewal. An entry with its id is replaced in one change. */
    Lease register(String service, Endpoint endpoint, Duration ttl);

    /** As {@link #register}, but changes nothing and returns empty if the id is taken. */
    Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl);

    /**
     * Starts the lease's TTL again.
     *
     * @throws LeaseExpiredException if the registry has let the lease go
     */
    void renew(Lease lease);

    /**
     * Renews as many of these leases as one request can, and returns those. Holds then {@link #renew} each of the rest, and so
     * learn what became of it. By default it renews none.
     *
     * @throws RegistryException if the registry does not answer, so that renewing them one at a time would fail too
     */
    default Set<Lease> renewTogether(List<Lease> leases) {
        return Set.of();
    }

    /**
     * Why an operator keeps the lease's endpoint unlisted, as the registry said when the lease was last granted or renewed. It does no
     * I/O. By default nobody does.
     */
    default Optional<String> cordonOf(Lease lease) {
        return Optional.empty();
    }

    /**
     * Renews a lease and changes its endpoint, which watchers see as one change. The default takes two steps, so a
     * backend that can write conditionally should override it.
     *
     * @param endpoint has the id of the lease's endpoint
     * @return the lease to use from now on
     * @throws LeaseExpiredException if the registry has let the lease go
     */
    default Lease update(Lease lease, Endpoint endpoint) {
        Rules.checkUpdate(lease.endpoint(), endpoint);
        renew(lease);
        return register(lease.service(), endpoint, lease.ttl());
    }

    /** Unlists the endpoint at once. Does nothing if the lease has expired, so it never removes a successor. */
    void deregister(Lease lease);

    /** Deregisters, then waits up to {@code timeout} for callers to let go, if this registry can know that. */
    default Withdrawal withdraw(Lease lease, Duration timeout) {
        deregister(lease);
        return Withdrawal.of(Withdrawal.Outcome.UNCONFIRMED);
    }

    /**
     * Runs {@code listener}, which must not block, whenever this client learns that the registry has restarted or been
     * replaced, so that leases can be renewed at once. By default it never does.
     */
    default Subscription onRestart(Runnable listener) {
        return () -> {};
    }

    /** Ends a listener's calls. Harmless when repeated. */
    interface Subscription extends AutoCloseable {
        @Override
        void close();
    }
}
