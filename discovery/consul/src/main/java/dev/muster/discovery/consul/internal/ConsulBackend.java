package dev.muster.discovery.consul.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.internal.backend.AccessDenied;
import dev.muster.discovery.internal.backend.Backend;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Each lease is a service on one agent, with a TTL check. Its {@link ServiceId} is the token. */
final class ConsulBackend implements Backend {
    private static final Logger LOG = LoggerFactory.getLogger(ConsulBackend.class);

    /** A successor on another agent hides this lease at once. Learning of it takes the servers, so that is done seldom. */
    private static final Duration CHECK_OTHER_AGENTS_EVERY = Duration.ofSeconds(30);

    private final Agent agent;
    private final AgentServices local;
    private final Catalog catalog;
    private final ConsulWatch.Settings watches;
    private final Map<ServiceId, Deadline> nextCheckOfOtherAgents = LruMaps.map(AgentServices.MAX_LEASES);

    /**
     * By {@link ServiceId#stem}, a lease that the agent did not have at its renewal. The catalog may still list it, as when
     * the URI's name now leads to another agent.
     */
    private final Map<String, ServiceId> orphans = LruMaps.map(AgentServices.MAX_LEASES);

    ConsulBackend(Agent agent, Catalog catalog, ConsulWatch.Settings watches, Duration reapAfter) {
        this.agent = agent;
        this.local = new AgentServices(agent, reapAfter);
        this.catalog = catalog;
        this.watches = watches;
    }

    private static ServiceId id(Lease lease) {
        return ServiceId.parse(lease.token())
                .orElseThrow(() -> new MalformedException("this lease is not from Consul"));
    }

    @Override
    public Optional<Lease> draft(String service, Endpoint endpoint, Duration ttl, boolean ifAbsent) {
        catalog.checkLocal();
        Map<ServiceId, Boolean> claims = new HashMap<>(catalog.claims(service, endpoint.id()));
        ServiceId orphan = orphans.get(ServiceId.stem(service, endpoint.id()));
        if (orphan != null && claims.replace(orphan, false) == null) {
            orphans.remove(orphan.stem(), orphan);
        }
        // The agent's state is newer than the catalog's, so it wins.
        claims.putAll(local.claims(service, endpoint.id()));
        // Of two that race from the same state, a plain registration outranks one that wanted the id free.
        long number = claims.keySet().stream()
                        .mapToLong(id -> id.rank().number())
                        .max()
                        .orElse(0)
                + (ifAbsent ? 1 : 2);
        return ifAbsent && claims.containsValue(true)
                ? Optional.empty()
                : Optional.of(Lease.of(
                        service,
                        endpoint,
                        ttl,
                        ServiceId.fresh(service, endpoint.id(), number).toString()));
    }

    /** Passing the check is what lists the endpoint, so a registration that arrives late lists nothing. */
    @Override
    public boolean put(Lease lease, boolean ifAbsent) {
        ServiceId id = id(lease);
        local.register(id, lease);
        if (!local.pass(id)) {
            throw new RegistryException(agent + " lost the registration before it was complete");
        }
        try {
            return settleClaims(id, ifAbsent);
        } catch (AccessDenied e) {
            // The pass has listed it, so this is no refusal.
            throw new RegistryException(Text.describe(e), e);
        }
    }

    /** Removes the registrations on this agent that a new one outranks, or the new one if it wanted the id free and lost. */
    private boolean settleClaims(ServiceId id, boolean ifAbsent) {
        Map<ServiceId, Boolean> claims = local.claims(id.service(), id.endpoint());
        if (ifAbsent && isOutranked(id, claims)) {
            deregister(id);
            return false;
        }
        for (ServiceId other : claims.keySet()) {
            if (id.rank().isAbove(other.rank())) {
                deregister(other);
            }
        }
        ServiceId orphan = orphans.get(id.stem());
        if (orphan != null) {
            // It would show again once its successor had left.
            catalog.remove(orphan);
            orphans.remove(id.stem(), orphan);
        }
        return true;
    }

    /** The status is read first, since a pass would bring a lapsed check back. */
    @Override
    public boolean renew(Lease lease) {
        ServiceId id = id(lease);
        Map<ServiceId, Boolean> claims = local.claims(id.service(), id.endpoint());
        if (!claims.containsKey(id)) {
            local.forget(id);
            orphans.putIfAbsent(id.stem(), id);
            return false;
        }
        local.moveToCurrentToken(id);
        if (claims.getOrDefault(id, false)
                && !isOutranked(id, claims)
                && local.pass(id)
                && !isOutrankedOnAnotherAgent(id)) {
            return true;
        }
        deregister(id);
        return false;
    }

    private static boolean isOutranked(ServiceId id, Map<ServiceId, Boolean> claims) {
        return claims.entrySet().stream()
                .anyMatch(claim -> claim.getValue() && claim.getKey().rank().isAbove(id.rank()));
    }

    private boolean isOutrankedOnAnotherAgent(ServiceId id) {
        Deadline due = nextCheckOfOtherAgents.get(id);
        if (due != null && !due.hasPassed()) {
            return false;
        }
        nextCheckOfOtherAgents.put(id, Deadline.after(CHECK_OTHER_AGENTS_EVERY));
        try {
            return isOutranked(id, catalog.claims(id.service(), id.endpoint()));
        } catch (RegistryException e) {
            LOG.debug("The agent has the renewal, though its servers do not answer", e);
            return false;
        }
    }

    @Override
    public boolean update(Lease lease) {
        if (!renew(lease)) {
            return false;
        }
        local.register(id(lease), lease);
        return renew(lease);
    }

    @Override
    public void remove(Lease lease) {
        deregister(id(lease));
    }

    /**
     * From 1.15 on, an agent passes a deregistration on under its own token, and answers 200 even if the servers refuse it. They
     * would then list the endpoint for ever. A check's status goes under the token that registered it, so the check is failed
     * first, and stays with the agent, which keeps reporting it, until the servers no longer list the endpoint.
     */
    private void deregister(ServiceId id) {
        nextCheckOfOtherAgents.remove(id);
        local.moveToCurrentToken(id);
        if (local.fail(id) && !unlistInCatalog(id)) {
            local.forget(id);
        } else {
            local.deregister(id);
            catalog.remove(id);
        }
        orphans.remove(id.stem(), id);
    }

    /** False if the catalog cannot be seen. The agent then reports the failed check when it can, and reaps it later. */
    private boolean unlistInCatalog(ServiceId id) {
        try {
            if (!catalog.lists(id)) {
                return !catalog.hidesSomeOf(id.service());
            }
        } catch (RegistryException e) {
            if (Thread.currentThread().isInterrupted()) {
                throw e;
            }
            LOG.debug("The agent has the failed check, though its servers do not answer", e);
            return false;
        }
        catalog.remove(id);
        return true;
    }

    @Override
    public Update read(String service) {
        return catalog.read(service).update();
    }

    @Override
    public Watch follow(String service, Sink sink, Runnable wake) {
        return new ConsulWatch(watches, service, sink, wake);
    }

    @Override
    public Collection<String> candidates() {
        return catalog.names();
    }

    @Override
    public void close() {
        agent.close();
    }
}
