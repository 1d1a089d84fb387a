package dev.muster.discovery.consul.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.internal.AccessDenied;
import dev.muster.discovery.internal.Backend;
import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Recent;
import dev.muster.discovery.internal.Text;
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
    private static final Duration LOOK_ABROAD_EVERY = Duration.ofSeconds(30);

    private static final int MAX_LEASES = 65_536;

    private final Agent agent;
    private final Catalog catalog;
    private final ConsulWatch watch;
    private final Duration reapAfter;
    private final Map<ServiceId, Deadline> nextLookAbroad = Recent.map(MAX_LEASES);
    private final Map<ServiceId, Registered> registered = Recent.map(MAX_LEASES);

    /** What the agent was last given for a lease, and under which ACL token. */
    private record Registered(Lease lease, String aclToken) {}

    ConsulBackend(Agent agent, Catalog catalog, ConsulWatch watch, Duration reapAfter) {
        this.agent = agent;
        this.catalog = catalog;
        this.watch = watch;
        this.reapAfter = reapAfter;
    }

    private static ServiceId id(Lease lease) {
        return ServiceId.parse(lease.token())
                .orElseThrow(() -> new MalformedException("this lease is not from Consul"));
    }

    @Override
    public Optional<Lease> draft(String service, Endpoint endpoint, Duration ttl, boolean ifAbsent) {
        catalog.checkLocal();
        Map<ServiceId, Boolean> claims = new HashMap<>(catalog.claims(service, endpoint.id()));
        // The agent's word is the later one.
        claims.putAll(localClaims(service, endpoint.id()));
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

    /** The registrations of one id on this agent, each with whether its TTL is still running. */
    private Map<ServiceId, Boolean> localClaims(String service, String endpoint) {
        String filter = Text.percentEncode("ServiceID contains \"" + ServiceId.stem(service, endpoint) + "\"");
        Map<ServiceId, Boolean> claims = new HashMap<>();
        agent.forLease("GET", "/agent/checks?filter=" + filter, null)
                .read(json -> json.map(check -> check))
                .forEach((name, check) -> ServiceId.parse(check.get("ServiceID").string())
                        .filter(id -> id.isOf(service, endpoint) && name.equals(ConsulEntries.checkId(id)))
                        .ifPresent(id ->
                                claims.put(id, !check.get("Status").string().equals("critical"))));
        return claims;
    }

    /** It is listed by the pass and not by the registration, so a registration that arrives late lists nothing. */
    @Override
    public boolean put(Lease lease, boolean ifAbsent) {
        ServiceId id = id(lease);
        register(lease);
        if (!pass(id)) {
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
        Map<ServiceId, Boolean> local = localClaims(id.service(), id.endpoint());
        if (ifAbsent && isOutranked(id, local)) {
            deregister(id);
            return false;
        }
        for (ServiceId other : local.keySet()) {
            if (id.rank().isAbove(other.rank())) {
                deregister(other);
            }
        }
        return true;
    }

    private void register(Lease lease) {
        String aclToken = agent.token();
        agent.forLease("PUT", "/agent/service/register", ConsulEntries.registration(id(lease), lease, reapAfter))
                .ok();
        registered.put(id(lease), new Registered(lease, aclToken));
    }

    /**
     * The agent tells its servers of a service under the token that registered it. Once that token is deleted, they would hear
     * of neither a lapse nor a removal, and would list the endpoint for ever. Registering again keeps the check's status.
     */
    private void moveToCurrentToken(ServiceId id) {
        Registered last = registered.get(id);
        if (last != null && !last.aclToken().equals(agent.token())) {
            register(last.lease());
        }
    }

    /** False if there is no such check, which older agents answer with 500. */
    private boolean pass(ServiceId id) {
        Agent.Answer answer =
                agent.forLease("PUT", "/agent/check/pass/" + Text.percentEncode(ConsulEntries.checkId(id)), null);
        boolean unknown = answer.status() == 404
                || (answer.status() == 500
                        && answer.text().matches("(?is).*(does not have associated TTL|unknown check).*"));
        return !unknown && answer.ok().status() == 200;
    }

    /** The status is read first, since a pass would bring a lapsed check back. */
    @Override
    public boolean renew(Lease lease) {
        ServiceId id = id(lease);
        Map<ServiceId, Boolean> local = localClaims(id.service(), id.endpoint());
        if (!local.containsKey(id)) {
            registered.remove(id);
            return false;
        }
        moveToCurrentToken(id);
        if (local.getOrDefault(id, false) && !isOutranked(id, local) && pass(id) && !isOutrankedAbroad(id)) {
            return true;
        }
        deregister(id);
        return false;
    }

    private static boolean isOutranked(ServiceId id, Map<ServiceId, Boolean> claims) {
        return claims.entrySet().stream()
                .anyMatch(claim -> claim.getValue() && claim.getKey().rank().isAbove(id.rank()));
    }

    private boolean isOutrankedAbroad(ServiceId id) {
        Deadline due = nextLookAbroad.get(id);
        if (due != null && !due.hasPassed()) {
            return false;
        }
        nextLookAbroad.put(id, Deadline.after(LOOK_ABROAD_EVERY));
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
        register(lease);
        return renew(lease);
    }

    @Override
    public void remove(Lease lease) {
        deregister(id(lease));
    }

    private void deregister(ServiceId id) {
        nextLookAbroad.remove(id);
        moveToCurrentToken(id);
        Agent.Answer answer =
                agent.forLease("PUT", "/agent/service/deregister/" + Text.percentEncode(id.toString()), null);
        if (answer.status() != 404 && !(answer.status() == 500 && answer.text().matches("(?is).*unknown service.*"))) {
            answer.ok();
        }
        registered.remove(id);
    }

    @Override
    public Update read(String service) {
        return catalog.read(service).update();
    }

    @Override
    public void follow(String service, Sink sink) throws InterruptedException {
        watch.follow(service, sink);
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
