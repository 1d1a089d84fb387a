package dev.muster.hub.client.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.Lease;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.Backoff;
import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Json;
import dev.muster.discovery.internal.JsonValue;
import dev.muster.discovery.internal.Monitor;
import dev.muster.discovery.internal.Tasks;
import dev.muster.discovery.internal.Text;
import dev.muster.hub.client.ServiceGuard;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.Listing;
import dev.muster.hub.protocol.internal.RegisterBody;
import dev.muster.hub.protocol.internal.Registered;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.Dispatch;
import dev.muster.node.InstanceId;
import dev.muster.node.Messenger;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.internal.Uuids;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's one peer registration. One writer at a time speaks for it, so no two of its requests ever race. */
public final class PeerRegistration {
    private static final Logger LOG = LoggerFactory.getLogger(PeerRegistration.class);
    private static final Duration GOODBYE_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(5);

    private final Link link;
    private final UUID attemptKey = UUID.randomUUID();
    private final ServedNames names = new ServedNames();
    private final AtomicReference<@Nullable UUID> credential = new AtomicReference<>();
    private final ReentrantLock writer = new ReentrantLock(true);
    private final Thread keeper = Thread.ofVirtual().name("muster-peer").unstarted(this::keep);
    private final Monitor monitor = new Monitor();
    private volatile @Nullable Wish wish;
    private volatile Duration renewAfter = Lease.DEFAULT_TTL;
    private volatile @Nullable UUID hubId;
    private volatile boolean registering;
    private volatile boolean lockedOut;
    private volatile boolean closed;
    private boolean nudged;

    /** What to keep registered. */
    private record Wish(PeerInfo peer, Map<String, String> payloads) {}

    public PeerRegistration(Link link) {
        this.link = link;
    }

    public boolean isRegistered() {
        return credential.get() != null;
    }

    public void register(PeerInfo peer, Map<String, String> extensions) {
        Map<String, String> payloads = new HashMap<>();
        extensions.forEach((name, json) -> payloads.put(name, Json.parse(json).toJson()));
        write(link.timeout(), () -> {
            Wish held = wish;
            if (held != null && !held.peer().instanceId().equals(peer.instanceId())) {
                throw new IllegalStateException(
                        "this client holds the registration of " + held.peer().instanceId());
            }
            Wish next = new Wish(peer, payloads);
            post(next);
            wish = next;
            if (keeper.getState() == Thread.State.NEW) {
                keeper.start();
            }
        });
        nudge();
    }

    /** The handler goes in first, so that it answers as soon as the hub has the registration. */
    public void join(Messenger node) {
        node.handle(
                Operation.bytes(Wire.HEARTBEAT_HANDLER),
                Dispatch.inline().duringDrain(),
                probe -> answerProbe(Json.parse(probe.body())));
        register(node.peerInfo(), Map.of());
    }

    /**
     * Says ok only for a registration that this client holds or is getting. One that the hub holds and the client never got
     * must be evicted, or the client could never register again.
     */
    private byte[] answerProbe(JsonValue probe) {
        if (!probe.get("hub_id")
                        .optional(Uuids::read)
                        .map(id -> id.equals(hubId))
                        .orElse(true)
                && isRegistered()) {
            nudge();
        }
        return Json.bytes(
                Json.object("seq", probe.get("seq").tree(), "ok", isRegistered() || (registering && !lockedOut)));
    }

    private void post(Wish next) {
        registering = true;
        try {
            postWithRetries(next);
        } finally {
            registering = false;
        }
    }

    private void postWithRetries(Wish next) {
        HubInfoBody info = link.freshInfo();
        boolean hasKey = info.features().contains(Wire.FEATURE_ATTEMPT_KEY);
        AtomicBoolean presented = new AtomicBoolean();
        Retries.call(
                () -> {
                    UUID current = credential.get();
                    presented.set(current != null);
                    return postOnce(next, current, hasKey);
                },
                failure -> failure instanceof HubException error
                        ? error.code() == ErrorCode.RECOVERED || (presented.get() && Refusals.endsCredential(error))
                        : hasKey && Retries.isLostAnswer(failure));
        renewAfter = info.renewAfter();
    }

    private Registered postOnce(Wish next, @Nullable UUID current, boolean hasKey) {
        ServedNames.All carried = names.all();
        Map<String, String> payloads = new HashMap<>(next.payloads());
        payloads.put(Wire.SERVICES_EXTENSION, Json.text(carried.listings().keySet()));
        Map<String, Listing> listings = new HashMap<>(carried.listings());
        listings.values().removeIf(Listing.DEFAULT::equals);
        RegisterBody body =
                new RegisterBody(next.peer(), payloads, listings, hasKey ? link.nextAttempt(attemptKey) : null);
        try {
            Registered answer = link.send(
                    HubRequest.control("POST", Wire.INSTANCES)
                            .withCredential(current)
                            .withBody(body.tree()),
                    Registered::read);
            hubId = answer.hubId();
            lockedOut = false;
            credential.set(answer.credential());
            names.settled(carried);
            return answer;
        } catch (RegistryException e) {
            if (current == null
                    && e instanceof HubException error
                    && error.code() == ErrorCode.UNAUTHORIZED
                    && Refusals.endsCredential(error)) {
                lockedOut = true;
            }
            // With no key to get back in, a lost answer fails closed: the hub may have changed the credential.
            if (e instanceof HubException error ? Refusals.endsCredential(error) : !hasKey && Retries.isLostAnswer(e)) {
                credential.set(null);
            }
            throw e;
        }
    }

    public void unregister(Duration timeout) {
        write(timeout, () -> {
            Wish held = wish;
            if (held != null) {
                HubRequest delete = HubRequest.control(
                                "DELETE", Wire.path(Wire.INSTANCE, held.peer().instanceId()))
                        .within(timeout);
                Retries.call(() -> sendIfRegistered(delete), failure -> false);
            }
            credential.set(null);
            wish = null;
        });
    }

    public ServiceGuard serve(String service, Listing listing) {
        names.add(service, listing);
        ServiceGuard guard = new Guard(service);
        try {
            syncServices();
        } catch (RegistryException e) {
            if (e instanceof HubException error && Refusals.hasReason(error, Wire.REASON_TOKEN)) {
                guard.close();
                throw e;
            }
            LOG.warn("The hub has not heard of {} yet: {}", service, Text.describe(e));
            nudge();
        }
        return guard;
    }

    void relist(String service, Listing listing) {
        names.relist(service, listing);
        syncServices();
    }

    /** Sends a request with the credential, after registering again if the hub has restarted. */
    <T> T sendWhenCurrent(Function<InstanceId, HubRequest> request, Function<JsonValue, T> reader) {
        write(link.timeout(), () -> {
            Wish held = wish;
            if (held != null) {
                heartbeat(held);
            }
        });
        Wish held = wish;
        if (held == null) {
            throw new RegistryException("the client holds no peer registration");
        }
        return link.send(request.apply(held.peer().instanceId()).withCredential(credential.get()), reader);
    }

    private final class Guard implements ServiceGuard {
        private final String service;
        private final AtomicBoolean released = new AtomicBoolean();

        Guard(String service) {
            this.service = service;
        }

        @Override
        public String service() {
            return service;
        }

        @Override
        public void close() {
            if (released.compareAndSet(false, true)) {
                names.remove(service);
                nudge();
            }
        }
    }

    public void syncServices() {
        write(link.timeout(), () -> {
            Wish held = wish;
            if (held == null) {
                names.settled(names.all());
                return;
            }
            for (ServedNames.Change change : names.unsettled()) {
                String path =
                        Wire.path(Wire.MEMBERSHIP, change.name(), held.peer().instanceId());
                Listing listing = change.listing();
                HubRequest request = HubRequest.control(listing == null ? "DELETE" : "PUT", path)
                        .within(Link.LOOKUP_TIMEOUT);
                if (!sendOrRegisterAgain(
                        held,
                        listing == null || listing.equals(Listing.DEFAULT)
                                ? request
                                : request.withBody(listing.tree()))) {
                    return;
                }
                names.settled(change);
            }
        });
    }

    /** Returns false if the registration had to be made again, which carries every name. */
    private boolean sendOrRegisterAgain(Wish held, HubRequest request) {
        try {
            if (sendIfRegistered(request)) {
                return true;
            }
        } catch (HubException e) {
            if (e.code() != ErrorCode.RECOVERED) {
                throw e;
            }
        }
        post(held);
        return false;
    }

    /** Returns false if there is no registration, or the hub says that it has ended. */
    private boolean sendIfRegistered(HubRequest request) {
        UUID current = credential.get();
        try {
            if (current != null) {
                link.send(request.withCredential(current));
            }
            return current != null;
        } catch (HubException e) {
            if (!Refusals.endsRegistration(e)) {
                throw e;
            }
            credential.compareAndSet(current, null);
            return false;
        }
    }

    /** For an extension's route, whose {@code not_found} says nothing about the registration. */
    JsonValue sendToExtension(HubRequest request) {
        UUID current = credential.get();
        if (current == null) {
            throw new IllegalStateException("the client holds no peer registration");
        }
        try {
            return link.send(request.withCredential(current), answer -> answer);
        } catch (HubException e) {
            if (e.code() == ErrorCode.RECOVERED
                    || (Refusals.endsCredential(e) && credential.compareAndSet(current, null))) {
                nudge();
            }
            throw e;
        }
    }

    private void keep() {
        Backoff backoff = new Backoff();
        Duration delay = renewAfter;
        boolean failing = false;
        try {
            while (awaitTurn(delay)) {
                try {
                    write(link.timeout(), this::renew);
                    backoff.reset();
                    failing = false;
                    delay = renewAfter;
                } catch (RegistryException e) {
                    if (!closed && !failing) {
                        LOG.warn("Keeping the peer registered, and will go on trying: {}", Text.describe(e));
                    }
                    failing = true;
                    delay = backoff.next(Deadline.shorter(renewAfter, MAX_RETRY_DELAY));
                }
            }
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean awaitTurn(Duration delay) throws InterruptedException {
        try (var held = monitor.enter()) {
            monitor.await(Deadline.after(delay), () -> nudged || closed);
            nudged = false;
            return !closed;
        }
    }

    private void renew() {
        Wish held = wish;
        if (held != null) {
            heartbeat(held);
        }
        syncServices();
    }

    private void heartbeat(Wish held) {
        Duration timeout = Deadline.longer(renewAfter.multipliedBy(3).dividedBy(4), Duration.ofMillis(50));
        sendOrRegisterAgain(
                held,
                HubRequest.control("POST", Wire.path(Wire.HEARTBEAT, held.peer().instanceId()))
                        .within(timeout));
    }

    private void nudge() {
        monitor.change(() -> nudged = true);
    }

    private void write(Duration wait, Runnable requests) {
        try {
            if (!writer.tryLock(Deadline.shorter(wait, Deadline.FOREVER).toNanos(), NANOSECONDS)) {
                throw new RegistryException(
                        "an earlier request to the hub has not ended within " + Text.duration(wait));
            }
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        }
        try {
            requests.run();
        } finally {
            writer.unlock();
        }
    }

    public void close() {
        monitor.change(() -> closed = true);
        leave();
        keeper.interrupt();
    }

    /** Ends the registration if the hub answers soon, and in any case stops keeping it. */
    public void leave() {
        try {
            if (wish != null) {
                unregister(GOODBYE_TIMEOUT);
            }
        } catch (RegistryException e) {
            LOG.warn("The peer's registration is left to lapse: {}", Text.describe(e));
        } finally {
            credential.set(null);
            wish = null;
        }
    }
}
