package dev.muster.hub.client.internal.registration;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.StepLoop;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.ServiceGuard;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.http.HubRequest;
import dev.muster.hub.client.internal.registration.Registrant.Peer;
import dev.muster.hub.client.internal.registration.RegistrationState.Goal;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.MembershipBody;
import dev.muster.hub.protocol.internal.Tokens;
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
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one peer that a client keeps registered, and renews in the background. Its changes go to the hub one at a time. */
public final class LocalPeer {
    private static final Logger LOG = LoggerFactory.getLogger(LocalPeer.class);
    private static final Duration LEAVE_TIMEOUT = Duration.ofSeconds(3);
    private static final Duration MAX_RETRY_DELAY = Duration.ofSeconds(5);
    private static final String NOT_REGISTERED = "the client holds no peer registration";

    private final HubConnection hub;
    private final RegistrationState state = new RegistrationState(true, UUID.randomUUID(), null, false);
    private final Memberships memberships = new Memberships();
    private final ReentrantLock writeLock = new ReentrantLock(true);
    private final StepLoop renewal = new StepLoop(this::startRenewal, this::renew);
    private final Backoff backoff = new Backoff();

    /** The registration to keep, whether or not the hub has it just now. */
    private volatile @Nullable Registration kept;

    private volatile @Nullable RegistryException renewalFailure;
    private volatile @Nullable Future<?> runningRenewal;
    private volatile boolean closed;

    public LocalPeer(HubConnection hub) {
        this.hub = hub;
        hub.restarts().listen(renewal::wake);
    }

    public boolean isRegistered() {
        return state.credential() != null;
    }

    /** The client writes the built-in extension's payload itself, from the names that it serves. */
    public static String checkOptIn(String extension) {
        if (extension.equals(Wire.SERVICES_EXTENSION)) {
            throw new MalformedException(
                    "the client sets the payload of \"services\" itself: call serve for each name");
        }
        return Wire.checkExtensionName("extension", extension);
    }

    public void register(PeerInfo self, Map<String, String> extensions) {
        keep(self, extensions, Registration::register);
    }

    /** Unless {@code first} throws, the renewals keep the registration from then on, and make it if the hub lacks it. */
    private void keep(PeerInfo self, Map<String, String> extensions, Consumer<Registration> first) {
        Map<String, String> payloads = new HashMap<>();
        extensions.forEach(
                (name, json) -> payloads.put(checkOptIn(name), Json.parse(json).toJson()));
        Registration next = new Registration(hub, state, new Peer(self, payloads, memberships));
        write(hub.timeout(), held -> {
            if (held != null
                    && held.registrant() instanceof Peer peer
                    && !peer.id().equals(self.instanceId())) {
                throw new IllegalStateException("this client holds the registration of " + peer.id());
            }
            first.accept(next);
            kept = next;
        });
        renewal.wake();
    }

    public void join(Messenger node, Map<String, String> extensions) {
        answerProbes(node);
        register(node.peerInfo(), extensions);
    }

    public void joinInBackground(Messenger node, Map<String, String> extensions) {
        answerProbes(node);
        keep(node.peerInfo(), extensions, later -> {});
    }

    /** The probes' handler goes in first, so that it answers as soon as the hub has the registration. */
    private void answerProbes(Messenger node) {
        node.handle(Operation.bytes(Wire.HEARTBEAT_HANDLER), Dispatch.inline().duringDrain(), request -> {
            JsonValue probe = Json.parse(request.body());
            probe.get("hub_id").optional(Uuids::read).filter(state::isNewHub).ifPresent(id -> renewal.wake());
            boolean ok = state.passesProbe(writeLock.isLocked());
            return Json.bytes(Json.object("seq", probe.get("seq").tree(), "ok", ok));
        });
    }

    public void unregister(Duration timeout) {
        write(timeout, held -> {
            if (held != null) {
                held.delete(Goal.LEAVE, timeout);
            }
            kept = null;
        });
    }

    /** Ends the registration if the hub answers soon, and in any case stops renewing it. */
    public void leave() {
        try {
            if (kept != null) {
                unregister(LEAVE_TIMEOUT);
            }
        } catch (RegistryException e) {
            LOG.warn("The peer's registration is left to lapse: {}", Text.describe(e));
            state.forget();
            kept = null;
        }
    }

    /** A renewal under way is interrupted, since it may hold the lock for longer than leaving waits. */
    public void close() {
        closed = true;
        Optional.ofNullable(runningRenewal).ifPresent(running -> running.cancel(true));
        leave();
    }

    public ServiceGuard serve(String service, MembershipBody listing) {
        memberships.add(service, listing);
        ServiceGuard guard = new Guard(service, new AtomicBoolean(), memberships, renewal);
        try {
            syncServices();
        } catch (RegistryException e) {
            if (e instanceof HubException error
                    && (Tokens.isAccessDenied(error) || error.code() == ErrorCode.BAD_REQUEST)) {
                guard.close();
                throw e;
            }
            LOG.warn("The hub has not heard of {} yet: {}", service, Text.describe(e));
            renewal.wake();
        }
        return guard;
    }

    private record Guard(String service, AtomicBoolean closed, Memberships memberships, StepLoop renewal)
            implements ServiceGuard {
        @Override
        public void close() {
            if (closed.compareAndSet(false, true)) {
                memberships.remove(service);
                renewal.wake();
            }
        }
    }

    /** A listing that the hub refuses is taken back, or every later registration would be refused for carrying it. */
    void update(String service, MembershipBody listing) {
        MembershipBody before = memberships.replace(service, listing);
        try {
            syncServices();
        } catch (RegistryException e) {
            if (e.isRefusal() && before != null) {
                memberships.replace(service, before);
                renewal.wake();
            }
            throw e;
        }
    }

    /** Throws unless the hub lists the peer in a service, as far as is known. */
    void checkListed(String service) {
        RegistryException failure = renewalFailure;
        if (failure != null && failure.isRefusal() && (!isRegistered() || memberships.isPending(service))) {
            throw failure;
        }
        if (!isRegistered()) {
            throw new RegistryException("the node is not registered with the hub just now");
        }
    }

    /** Throws until a peer that joins in the background has been registered once. Tries that now. */
    void checkJoined() {
        if (kept != null && !state.wasEverRegistered()) {
            heartbeat();
        }
    }

    Optional<String> cordonIn(String service) {
        return state.cordonIn(service);
    }

    public void syncServices() {
        write(hub.timeout(), held -> {
            if (held == null) {
                memberships.acknowledged(memberships.snapshot());
                return;
            }
            for (Memberships.Change change : memberships.pending()) {
                if (!held.keep(id -> request(id, change))) {
                    return;
                }
                memberships.acknowledged(change);
            }
        });
    }

    private static HubRequest request(InstanceId self, Memberships.Change change) {
        MembershipBody listing = change.listing();
        String path = Wire.path(Wire.MEMBERSHIP, change.service(), self);
        HubRequest request =
                HubRequest.toControl(listing == null ? "DELETE" : "PUT", path).within(HubConnection.SHORT_TIMEOUT);
        return listing == null || listing.equals(MembershipBody.DEFAULT) ? request : request.withBody(listing.tree());
    }

    /** A withdrawal waits too long to hold the lock. So a heartbeat goes first, to recover the registration if need be. */
    Withdrawal withdraw(String service, Deadline deadline) {
        heartbeat();
        return Optional.ofNullable(kept)
                .flatMap(registration -> registration.withdraw(Goal.CALL, service, deadline))
                .orElseThrow(() -> new RegistryException(NOT_REGISTERED));
    }

    public JsonValue callExtension(HubRequest request) {
        try {
            return Optional.ofNullable(kept)
                    .flatMap(registration -> registration.send(Goal.CALL, id -> request, answer -> answer))
                    .orElseThrow(() -> new IllegalStateException(NOT_REGISTERED));
        } catch (HubException e) {
            if (e.code() == ErrorCode.RECOVERED || !isRegistered()) {
                renewal.wake();
            }
            throw e;
        }
    }

    private void startRenewal(Runnable step) {
        if (!closed) {
            runningRenewal = Tasks.start("muster-peer", step);
        }
    }

    /** Returns the time until the next renewal. */
    private Duration renew() {
        try {
            heartbeat();
            syncServices();
            renewalFailure = null;
            backoff.reset();
            return kept == null ? Deadline.FOREVER : state.renewAfter();
        } catch (RegistryException e) {
            if (renewalFailure == null && !closed) {
                LOG.warn("Keeping the peer registered, and will go on trying: {}", Text.describe(e));
            }
            renewalFailure = e;
            return backoff.next(Deadline.shorter(state.renewAfter(), MAX_RETRY_DELAY));
        }
    }

    private void heartbeat() {
        Duration timeout = Deadline.longer(state.renewAfter().multipliedBy(3).dividedBy(4), Duration.ofMillis(50));
        write(hub.timeout(), held -> {
            if (held != null) {
                held.heartbeat(timeout);
            }
        });
    }

    private void write(Duration wait, Consumer<@Nullable Registration> requests) {
        try {
            if (!writeLock.tryLock(NANOSECONDS.convert(wait), NANOSECONDS)) {
                throw new RegistryException(
                        "an earlier request to the hub has not ended within " + Text.duration(wait));
            }
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        }
        try {
            requests.accept(kept);
        } finally {
            writeLock.unlock();
        }
    }
}
