package dev.muster.hub.client.internal.registration;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.LeaseExpiredException;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.client.ServiceGuard;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.protocol.internal.MembershipBody;
import dev.muster.hub.protocol.internal.Wire;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The {@link Registrar} that a node's Holds use. A lease here is one of the peer's memberships. It lasts as long as the
 * peer's registration, which {@link LocalPeer} renews, so renewing the lease sends nothing.
 */
public final class MembershipRegistrar implements Registrar {
    private final HubConnection hub;
    private final LocalPeer peer;
    private final Map<String, ServiceGuard> guards = new ConcurrentHashMap<>();

    public MembershipRegistrar(HubConnection hub, LocalPeer peer) {
        this.hub = hub;
        this.peer = peer;
    }

    @Override
    public Lease register(String service, Endpoint endpoint, Duration ttl) {
        Rules.checkRegistration(service, endpoint, ttl);
        peer.checkJoined();
        Lease lease = Lease.of(service, endpoint, ttl, UUID.randomUUID().toString());
        guards.put(lease.token(), peer.serve(service, MembershipBody.of(endpoint)));
        return lease;
    }

    /** Nobody else can have this peer's id. */
    @Override
    public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
        return Optional.of(register(service, endpoint, ttl));
    }

    @Override
    public void renew(Lease lease) {
        if (!guards.containsKey(lease.token())) {
            throw new LeaseExpiredException(lease);
        }
        peer.checkListed(lease.service());
    }

    @Override
    public Optional<String> cordonOf(Lease lease) {
        return peer.cordonIn(lease.service());
    }

    @Override
    public Lease update(Lease lease, Endpoint endpoint) {
        Rules.checkUpdate(lease.endpoint(), endpoint);
        renew(lease);
        peer.update(lease.service(), MembershipBody.of(endpoint));
        return Lease.of(lease.service(), endpoint, lease.ttl(), lease.token());
    }

    @Override
    public void deregister(Lease lease) {
        stopServing(lease);
        peer.syncServices();
    }

    /** The membership ends here first, so that no later registration brings it back. */
    @Override
    public Withdrawal withdraw(Lease lease, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        stopServing(lease);
        if (!hub.knownInfo().features().contains(Wire.FEATURE_ENDPOINTS)) {
            return Registrar.super.withdraw(lease, timeout);
        }
        return WithdrawalRequests.repeat(deadline, hub::isCluster, () -> peer.withdraw(lease.service(), deadline));
    }

    private void stopServing(Lease lease) {
        ServiceGuard guard = guards.remove(lease.token());
        if (guard != null) {
            guard.close();
        }
    }
}
