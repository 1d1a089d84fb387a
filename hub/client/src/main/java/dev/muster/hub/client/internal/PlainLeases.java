package dev.muster.hub.client.internal;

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
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.EndpointBody;
import dev.muster.hub.protocol.internal.Registered;
import dev.muster.hub.protocol.internal.Tokens;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.protocol.internal.WithdrawalBody;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Uuids;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The contract's {@link Registrar}, over the hub's routes for plain endpoints. */
public final class PlainLeases implements Registrar {
    private static final Logger LOG = LoggerFactory.getLogger(PlainLeases.class);
    private static final Duration FIRST_WRITE_TIMEOUT = Duration.ofSeconds(2);
    private static final int MAX_REMEMBERED = 65_536;
    private static final int MAX_IN_FLIGHT = 32;

    private final Link link;

    /**
     * Thousands of Holds that return together share a few connections, where each would otherwise open its own and give up
     * on it before the hub had got round to it.
     */
    private final RequestLimiter turnstile = new RequestLimiter(
            MAX_IN_FLIGHT, "the hub has yet to answer " + MAX_IN_FLIGHT + " earlier requests of this client");

    /** By service and id, the key of a write that got no answer. The next write uses it, to know that entry as its own. */
    private final Map<String, UUID> unanswered = LruMaps.map(MAX_REMEMBERED);

    /** By a lease's token, its handle since a restarted hub gave it a new credential. */
    private final Map<String, Handle> recovered = LruMaps.map(MAX_REMEMBERED);

    /** What a lease's token holds. */
    private record Handle(InstanceId instance, UUID credential, UUID key, UUID hubId) {
        String token() {
            return instance + ":" + credential + ":" + key + ":" + hubId;
        }

        static Handle of(Lease lease) {
            try {
                List<UUID> parts = Stream.of(lease.token().split(":", 4))
                        .map(part -> Uuids.parse("a part", part))
                        .toList();
                return new Handle(InstanceId.of(parts.get(0)), parts.get(1), parts.get(2), parts.get(3));
            } catch (MalformedException | IndexOutOfBoundsException e) {
                throw new MalformedException("this lease is not from a hub", e);
            }
        }

        HubRequest request(String method, String path) {
            return HubRequest.control(method, path).withCredential(credential).within(Link.LOOKUP_TIMEOUT);
        }
    }

    public PlainLeases(Link link) {
        this.link = link;
    }

    @Override
    public Lease register(String service, Endpoint endpoint, Duration ttl) {
        Rules.checkRegistration(service, endpoint, ttl);
        Handle handle =
                turnstile.pass(link.timeout(), () -> post(service, endpoint, ttl, UUID.randomUUID(), null, false));
        return Lease.of(service, endpoint, ttl, handle.token());
    }

    @Override
    public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
        Rules.checkRegistration(service, endpoint, ttl);
        UUID key = requireNonNullElse(unanswered.get(slot(service, endpoint)), UUID.randomUUID());
        return turnstile
                .pass(link.timeout(), () -> postIfAbsent(service, endpoint, ttl, key))
                .map(handle -> Lease.of(service, endpoint, ttl, handle.token()));
    }

    @Override
    public void renew(Lease lease) {
        // Half of the time that a Hold allows, so that a renewal which gets its turn can also finish.
        turnstile.pass(lease.ttl().dividedBy(8), () -> {
            renewOrRecover(lease);
            return true;
        });
    }

    private void renewOrRecover(Lease lease) {
        Handle handle = handle(lease);
        try {
            HubRequest heartbeat = handle.request("POST", Wire.path(Wire.HEARTBEAT, handle.instance()));
            Retries.call(() -> link.send(heartbeat, answer -> answer), failure -> false);
        } catch (HubException e) {
            if (isOursUnderAnotherCredential(lease, handle, e)) {
                recovered.put(lease.token(), replace(lease, lease.endpoint()));
            } else {
                throw Refusals.endsRegistration(e) ? expired(lease) : e;
            }
        }
    }

    @Override
    public Lease update(Lease lease, Endpoint endpoint) {
        Rules.checkUpdate(lease.endpoint(), endpoint);
        Handle handle = turnstile.pass(link.timeout(), () -> replace(lease, endpoint));
        recovered.remove(lease.token());
        return Lease.of(lease.service(), endpoint, lease.ttl(), handle.token());
    }

    @Override
    public void deregister(Lease lease) {
        Handle handle = handle(lease);
        try {
            delete(handle);
        } catch (HubException e) {
            if (isOursUnderAnotherCredential(lease, handle, e)) {
                reclaimUnpickable(lease, handle).ifPresent(this::delete);
            } else if (!Refusals.endsRegistration(e)) {
                throw e;
            }
        }
        recovered.remove(lease.token());
    }

    @Override
    public Withdrawal withdraw(Lease lease, Duration timeout) {
        Deadline deadline = Deadline.after(timeout);
        Withdrawal result = WithdrawalCalls.until(deadline, () -> withdrawOnce(lease, deadline));
        try {
            Handle handle = handle(lease);
            link.send(handle.request("DELETE", Wire.path(Wire.INSTANCE, handle.instance()))
                    .within(Link.ANSWER_ALLOWANCE));
        } catch (RegistryException e) {
            LOG.debug("The endpoint is unlisted, and its registration has ended or is left to lapse", e);
        }
        recovered.remove(lease.token());
        return result;
    }

    private Withdrawal withdrawOnce(Lease lease, Deadline deadline) {
        Handle handle = handle(lease);
        try {
            return leave(lease.service(), handle, deadline);
        } catch (HubException e) {
            boolean ours = isOursUnderAnotherCredential(lease, handle, e);
            if (!ours && !Refusals.endsRegistration(e)) {
                throw e;
            }
            // An older hub asks its callers only for a registrant, so the endpoint becomes one again.
            boolean takesUnregistered = link.freshInfo().features().contains(Wire.FEATURE_WITHDRAWALS);
            Optional<Handle> back = ours || !takesUnregistered ? reclaimUnpickable(lease, handle) : Optional.empty();
            if (back.isPresent()) {
                return leave(lease.service(), back.get(), deadline);
            }
            return takesUnregistered
                    ? leaveUnregistered(lease, deadline)
                    : Withdrawal.unconfirmed(
                            List.of(),
                            "a successor has its id, and the hub is too old to ask callers then: upgrade it");
        }
    }

    private Withdrawal leave(String service, Handle handle, Deadline deadline) {
        return Retries.call(
                () -> link.send(
                        link.withdrawal(service, handle.instance(), deadline).withCredential(handle.credential()),
                        WithdrawalBody::read),
                failure -> false);
    }

    /** The endpoint was unlisted earlier, as not ready, replaced or expired, but calls picked before then may be open. */
    private Withdrawal leaveUnregistered(Lease lease, Deadline deadline) {
        Endpoint endpoint = lease.endpoint();
        HubRequest request = WithdrawalCalls.request(
                        Wire.path(Wire.WITHDRAWALS, lease.service()), deadline, link.timeout())
                .withBody(Json.object("id", endpoint.id(), "host", endpoint.host(), "port", endpoint.port()));
        try {
            return link.send(request, WithdrawalBody::read);
        } catch (HubException e) {
            if (!Tokens.isAboutTheCaller(e)) {
                throw e;
            }
            return Withdrawal.unconfirmed(List.of(), "the hub would not ask its callers: " + Text.describe(e));
        }
    }

    private void delete(Handle handle) {
        HubRequest delete = handle.request("DELETE", Wire.path(Wire.INSTANCE, handle.instance()));
        Retries.call(() -> link.send(delete, answer -> answer), failure -> false);
    }

    private boolean isOursUnderAnotherCredential(Lease lease, Handle handle, HubException error) {
        return error.code() == ErrorCode.RECOVERED
                || (error.code() == ErrorCode.UNAUTHORIZED
                        && handle.key().equals(unanswered.get(slot(lease.service(), lease.endpoint()))));
    }

    /** Gets a working credential for an endpoint that is leaving. Its weight of 0 draws no new call meanwhile. */
    private Optional<Handle> reclaimUnpickable(Lease lease, Handle handle) {
        Optional<Handle> back =
                postIfAbsent(lease.service(), lease.endpoint().withWeight(0), lease.ttl(), handle.key());
        back.ifPresent(fresh -> recovered.put(lease.token(), fresh));
        return back;
    }

    private Handle replace(Lease lease, Endpoint endpoint) {
        Handle handle = handle(lease);
        try {
            return post(lease.service(), endpoint, lease.ttl(), handle.key(), handle.credential(), false);
        } catch (HubException e) {
            throw Refusals.endsCredential(e) ? expired(lease) : e;
        }
    }

    private Optional<Handle> postIfAbsent(String service, Endpoint endpoint, Duration ttl, UUID key) {
        try {
            return Optional.of(post(service, endpoint, ttl, key, null, true));
        } catch (HubException e) {
            if (Refusals.hasReason(e, Wire.REASON_PRESENT)) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** Each try waits twice as long as the last: a lost answer costs little, and a slow hub still gets its turn. */
    private Handle post(
            String service, Endpoint endpoint, Duration ttl, UUID key, @Nullable UUID credential, boolean ifAbsent) {
        if (!link.knownInfo().features().contains(Wire.FEATURE_ENDPOINTS)) {
            throw new RegistryException(
                    "this hub speaks only the base protocol, which has no endpoints: register as a peer");
        }
        String slot = slot(service, endpoint);
        HubRequest request =
                HubRequest.control("POST", Wire.path(Wire.ENDPOINTS, service)).withCredential(credential);
        AtomicInteger tries = new AtomicInteger();
        Registered answer = Retries.call(
                () -> link.send(
                        request.withBody(new EndpointBody(endpoint, ttl, Map.of(), link.nextAttempt(key), ifAbsent)
                                        .tree())
                                .within(FIRST_WRITE_TIMEOUT.multipliedBy(1L << tries.getAndIncrement())),
                        Registered::read),
                failure -> {
                    boolean unsure = Retries.isLostAnswer(failure)
                            || (failure instanceof HubException error
                                    && (error.code() == ErrorCode.RECOVERED
                                            || (error.code() == ErrorCode.REGISTER_AGAIN && credential == null)));
                    if (unsure) {
                        unanswered.put(slot, key);
                    }
                    return unsure;
                });
        unanswered.remove(slot, key);
        link.restarts().saw(answer.hubId());
        return new Handle(answer.instanceId(), answer.credential(), key, answer.hubId());
    }

    private Handle handle(Lease lease) {
        Handle handle = recovered.get(lease.token());
        return handle != null ? handle : Handle.of(lease);
    }

    private LeaseExpiredException expired(Lease lease) {
        recovered.remove(lease.token());
        return new LeaseExpiredException(lease);
    }

    private static String slot(String service, Endpoint endpoint) {
        return service + "/" + endpoint.id();
    }
}
