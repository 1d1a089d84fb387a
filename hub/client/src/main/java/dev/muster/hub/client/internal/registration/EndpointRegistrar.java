package dev.muster.hub.client.internal.registration;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.LeaseExpiredException;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.RequestLimiter;
import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.registration.Registrant.Plain;
import dev.muster.hub.client.internal.registration.RegistrationState.Credential;
import dev.muster.hub.client.internal.registration.RegistrationState.Goal;
import dev.muster.hub.protocol.internal.HeartbeatsBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Uuids;
import java.time.Duration;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The {@link Registrar} of plain endpoints. A lease's token holds the state of its registration, so that any client can
 * use it. This keeps only what has changed since the token was made.
 */
public final class EndpointRegistrar implements Registrar {
    private static final Logger LOG = LoggerFactory.getLogger(EndpointRegistrar.class);
    private static final int MAX_REMEMBERED = 524_288;
    private static final int MAX_IN_FLIGHT = 32;

    private final HubConnection hub;

    /** Has thousands of Holds that return together share a few connections, which the hub can then answer in time. */
    private final RequestLimiter limiter = new RequestLimiter(
            MAX_IN_FLIGHT, "the hub has yet to answer " + MAX_IN_FLIGHT + " earlier requests of this client");

    /** By service and id, the attempt key of a write that got no answer. With it, the next one knows the entry as ours. */
    private final Map<String, UUID> keysInDoubt = LruMaps.map(MAX_REMEMBERED);

    /** By a lease's token, the credential that a recovery gave it. */
    private final Map<String, Credential> recovered = LruMaps.map(MAX_REMEMBERED);

    /** By service and id, why the hub's last answer said that an operator keeps the endpoint unlisted. */
    private final Map<String, String> cordons = LruMaps.map(MAX_REMEMBERED);

    private record Token(Credential credential, UUID key) {
        static Token of(Lease lease) {
            try {
                List<UUID> parts = Stream.of(lease.token().split(":", 4))
                        .map(part -> Uuids.parse("a part", part))
                        .toList();
                return new Token(new Credential(InstanceId.of(parts.get(0)), parts.get(1), parts.get(3)), parts.get(2));
            } catch (MalformedException | IndexOutOfBoundsException e) {
                throw new MalformedException("this lease is not from a hub", e);
            }
        }

        Lease lease(Plain plain) {
            String text = credential.instance() + ":" + credential.secret() + ":" + key + ":" + credential.hubId();
            return Lease.of(plain.service(), plain.endpoint(), plain.ttl(), text);
        }
    }

    public EndpointRegistrar(HubConnection hub) {
        this.hub = hub;
    }

    @Override
    public Lease register(String service, Endpoint endpoint, Duration ttl) {
        Rules.checkRegistration(service, endpoint, ttl);
        return register(new Plain(service, endpoint, ttl, false), UUID.randomUUID(), null)
                .orElseThrow(() -> new RegistryException("the hub would not replace " + endpoint.id()));
    }

    @Override
    public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
        Rules.checkRegistration(service, endpoint, ttl);
        Plain plain = new Plain(service, endpoint, ttl, true);
        return register(plain, requireNonNullElse(keysInDoubt.get(slot(plain)), UUID.randomUUID()), null);
    }

    @Override
    public Lease update(Lease lease, Endpoint endpoint) {
        Rules.checkUpdate(lease.endpoint(), endpoint);
        Token token = currentToken(lease);
        Optional<Lease> updated =
                register(new Plain(lease.service(), endpoint, lease.ttl(), false), token.key, token.credential);
        recovered.remove(lease.token());
        return updated.orElseThrow(() -> new LeaseExpiredException(lease));
    }

    private Optional<Lease> register(Plain plain, UUID key, @Nullable Credential held) {
        return limiter.pass(hub.timeout(), () -> run(plain, key, held, Registration::register))
                .map(granted -> new Token(granted, key).lease(plain));
    }

    @Override
    public void renew(Lease lease) {
        // The wait is half of the time that a Hold allows, so that a renewal which gets its turn can also finish.
        if (!limiter.pass(lease.ttl().dividedBy(8), () -> run(lease, false, EndpointRegistrar::isRenewed))) {
            throw new LeaseExpiredException(lease);
        }
    }

    @Override
    public Set<Lease> renewTogether(List<Lease> leases) {
        List<HeartbeatsBody.Result> results = new HeartbeatBatches(hub)
                .send(leases.stream()
                        .limit(HeartbeatsBody.MAX_HEARTBEATS)
                        .map(lease -> currentToken(lease).credential)
                        .map(held -> new HeartbeatsBody.Heartbeat(held.instance(), held.secret()))
                        .toList());
        Set<Lease> renewed = new HashSet<>();
        Iterator<Lease> asked = leases.iterator();
        for (HeartbeatsBody.Result result : results) {
            Lease lease = asked.next();
            if (result.acknowledged()) {
                renewed.add(lease);
                noteCordon(
                        slot(lease.service(), lease.endpoint()),
                        Optional.ofNullable(result.cordoned().get(lease.service())));
            }
        }
        return renewed;
    }

    private void noteCordon(String slot, Optional<String> why) {
        why.ifPresentOrElse(reason -> cordons.put(slot, reason), () -> cordons.remove(slot));
    }

    @Override
    public Optional<String> cordonOf(Lease lease) {
        return Optional.ofNullable(cordons.get(slot(lease.service(), lease.endpoint())));
    }

    private static boolean isRenewed(Registration registration) {
        return registration.heartbeat(HubConnection.SHORT_TIMEOUT)
                || registration.state().credential() != null;
    }

    @Override
    public void deregister(Lease lease) {
        run(lease, true, registration -> registration.delete(Goal.LEAVE, HubConnection.SHORT_TIMEOUT));
    }

    @Override
    public Withdrawal withdraw(Lease lease, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        AtomicBoolean registered = new AtomicBoolean();
        // Each round takes the latest credential, since a renewal may recover the registration meanwhile.
        Withdrawal result = WithdrawalRequests.repeat(
                deadline,
                hub::isCluster,
                () -> run(lease, true, registration -> {
                    Withdrawal answer = withdrawOnce(registration, lease, deadline);
                    registered.set(registration.state().credential() != null);
                    return answer;
                }));
        if (registered.get()) {
            deleteUnlisted(lease);
        }
        return result;
    }

    private void deleteUnlisted(Lease lease) {
        try {
            run(lease, true, registration -> registration.delete(Goal.CALL, WithdrawalRequests.ANSWER_ALLOWANCE));
        } catch (RegistryException e) {
            LOG.debug("The endpoint is unlisted, and its registration has ended or is left to lapse", e);
            recovered.remove(lease.token());
        }
    }

    private Withdrawal withdrawOnce(Registration registration, Lease lease, Deadline deadline) {
        return registration.withdraw(Goal.LEAVE, lease.service(), deadline).orElseGet(() -> {
            if (hub.freshInfo().features().contains(Wire.FEATURE_WITHDRAWALS)) {
                return WithdrawalRequests.sendUnregistered(hub, lease, deadline);
            }
            // An older hub asks its callers only for a registrant, so the endpoint becomes one again.
            return registration
                    .register()
                    .flatMap(granted -> registration.withdraw(Goal.LEAVE, lease.service(), deadline))
                    .orElse(Withdrawal.unconfirmed(
                            List.of(),
                            "a successor has its id, and the hub is too old to ask callers then: upgrade it"));
        });
    }

    /** If an endpoint that is {@code leaving} has to register again, it spares a successor and draws no new call. */
    private <T> T run(Lease lease, boolean leaving, Function<Registration, T> operation) {
        Token token = currentToken(lease);
        Endpoint endpoint = leaving ? lease.endpoint().withWeight(0) : lease.endpoint();
        Plain plain = new Plain(lease.service(), endpoint, lease.ttl(), leaving);
        return run(plain, token.key, token.credential, registration -> {
            try {
                return operation.apply(registration);
            } finally {
                Credential now = registration.state().credential();
                if (now == null) {
                    recovered.remove(lease.token(), token.credential);
                } else if (!now.equals(token.credential)) {
                    recovered.put(lease.token(), now);
                }
            }
        });
    }

    private <T> T run(Plain plain, UUID key, @Nullable Credential held, Function<Registration, T> operation) {
        boolean wasInDoubt = key.equals(keysInDoubt.get(slot(plain)));
        RegistrationState state = new RegistrationState(false, key, held, wasInDoubt);
        try {
            T result = operation.apply(new Registration(hub, state, plain));
            noteCordon(slot(plain), state.cordonIn(plain.service()));
            return result;
        } finally {
            if (state.isInDoubt()) {
                keysInDoubt.put(slot(plain), key);
            } else if (wasInDoubt) {
                keysInDoubt.remove(slot(plain), key);
            }
        }
    }

    private Token currentToken(Lease lease) {
        Token issued = Token.of(lease);
        return new Token(recovered.getOrDefault(lease.token(), issued.credential), issued.key);
    }

    private static String slot(Plain plain) {
        return slot(plain.service(), plain.endpoint());
    }

    private static String slot(String service, Endpoint endpoint) {
        return service + "/" + endpoint.id();
    }
}
