package dev.muster.hub.client.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.ServiceGuard;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Listing;
import dev.muster.hub.protocol.internal.RegisterBody;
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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A client's one peer registration. One writer at a time speaks for it, so no two of its changes ever race. */
public final class PeerRegistration {
    private static final Logger LOG = LoggerFactory.getLogger(PeerRegistration.class);
    private static final Duration GOODBYE_TIMEOUT = Duration.ofSeconds(3);

    private final Link link;
    private final PeerCredential credential;
    private final ServedNames names = new ServedNames();
    private final ReentrantLock writer = new ReentrantLock(true);
    private volatile @Nullable Wish wish;

    /** Why the last renewal failed, if the hub refused it. */
    private volatile @Nullable RegistryException refusal;

    private volatile Duration renewAfter = Lease.DEFAULT_TTL;
    private final Keeper keeper = new Keeper(this::renew, () -> renewAfter);

    /** What to keep registered. */
    private record Wish(PeerInfo peer, Map<String, String> payloads) {
        InstanceId id() {
            return peer.instanceId();
        }
    }

    public PeerRegistration(Link link) {
        this.link = link;
        this.credential = new PeerCredential(link);
        link.restarts().listen(keeper::nudge);
    }

    public boolean isRegistered() {
        return credential.isHeld();
    }

    /** The client writes the built-in extension's payload itself, from the names that it serves. */
    public static String checkOptIn(String extension) {
        if (extension.equals(Wire.SERVICES_EXTENSION)) {
            throw new MalformedException(
                    "the client sets the payload of \"services\" itself: call serve for each name");
        }
        return Wire.checkExtensionName("extension", extension);
    }

    public void register(PeerInfo peer, Map<String, String> extensions) {
        Map<String, String> payloads = new HashMap<>();
        extensions.forEach(
                (name, json) -> payloads.put(checkOptIn(name), Json.parse(json).toJson()));
        write(link.timeout(), () -> {
            Wish held = wish;
            if (held != null && !held.id().equals(peer.instanceId())) {
                throw new IllegalStateException("this client holds the registration of " + held.id());
            }
            Wish next = new Wish(peer, payloads);
            post(next);
            wish = next;
        });
        keeper.start();
        keeper.nudge();
    }

    /** The handler goes in first, so that it answers as soon as the hub has the registration. */
    public void join(Messenger node, Map<String, String> extensions) {
        node.handle(Operation.bytes(Wire.HEARTBEAT_HANDLER), Dispatch.inline().duringDrain(), request -> {
            JsonValue probe = Json.parse(request.body());
            if (probe.get("hub_id")
                    .optional(Uuids::read)
                    .filter(credential::isFromAnotherHubThan)
                    .isPresent()) {
                keeper.nudge();
            }
            return Json.bytes(Json.object("seq", probe.get("seq").tree(), "ok", credential.isHeldOrComing()));
        });
        register(node.peerInfo(), extensions);
    }

    private void post(Wish next) {
        ServedNames.All carried = names.all();
        Map<String, String> payloads = new HashMap<>(next.payloads());
        payloads.put(Wire.SERVICES_EXTENSION, Json.text(carried.listings().keySet()));
        Map<String, Listing> listings = new HashMap<>(carried.listings());
        listings.values().removeIf(Listing.DEFAULT::equals);
        renewAfter = credential
                .register(attempt -> new RegisterBody(next.peer(), payloads, listings, attempt))
                .renewAfter();
        names.settled(carried);
    }

    public void unregister(Duration timeout) {
        write(timeout, () -> {
            Wish held = wish;
            if (held != null) {
                HubRequest delete = HubRequest.control("DELETE", Wire.path(Wire.INSTANCE, held.id()));
                Retries.call(() -> sendIfRegistered(delete.within(timeout)), failure -> false);
            }
            forget();
        });
    }

    /** Ends the registration if the hub answers soon, and in any case stops keeping it. */
    public void leave() {
        try {
            if (wish != null) {
                unregister(GOODBYE_TIMEOUT);
            }
        } catch (RegistryException e) {
            LOG.warn("The peer's registration is left to lapse: {}", Text.describe(e));
            forget();
        }
    }

    private void forget() {
        credential.drop();
        wish = null;
    }

    public void close() {
        keeper.stop();
        leave();
    }

    public ServiceGuard serve(String service, Listing listing) {
        names.add(service, listing);
        ServiceGuard guard = new Guard(service, new AtomicBoolean(), names, keeper);
        try {
            syncServices();
        } catch (RegistryException e) {
            if (e instanceof HubException error
                    && (Tokens.isAboutTheCaller(error) || error.code() == ErrorCode.BAD_REQUEST)) {
                guard.close();
                throw e;
            }
            LOG.warn("The hub has not heard of {} yet: {}", service, Text.describe(e));
            keeper.nudge();
        }
        return guard;
    }

    private record Guard(String service, AtomicBoolean released, ServedNames names, Keeper keeper)
            implements ServiceGuard {
        @Override
        public void close() {
            if (released.compareAndSet(false, true)) {
                names.remove(service);
                keeper.nudge();
            }
        }
    }

    /** A listing that the hub refuses is taken back, or every later registration would be refused for carrying it. */
    void relist(String service, Listing listing) {
        Listing before = names.relist(service, listing);
        try {
            syncServices();
        } catch (RegistryException e) {
            if (e.isRefusal() && before != null) {
                names.relist(service, before);
                keeper.nudge();
            }
            throw e;
        }
    }

    /** Throws unless the hub lists the peer in a service, as far as is known. */
    void checkListed(String service) {
        RegistryException refused = refusal;
        if (refused != null && !(isRegistered() && names.isSettled(service))) {
            throw refused;
        }
        if (!isRegistered()) {
            throw new RegistryException("the node is not registered with the hub just now");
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
                if (!sendOrRegisterAgain(held, membershipRequest(held, change))) {
                    return;
                }
                names.settled(change);
            }
        });
    }

    private static HubRequest membershipRequest(Wish held, ServedNames.Change change) {
        Listing listing = change.listing();
        String path = Wire.path(Wire.MEMBERSHIP, change.name(), held.id());
        HubRequest request =
                HubRequest.control(listing == null ? "DELETE" : "PUT", path).within(Link.LOOKUP_TIMEOUT);
        return listing == null || listing.equals(Listing.DEFAULT) ? request : request.withBody(listing.tree());
    }

    /** Sends a request under the credential, after registering again if the hub has restarted. */
    <T> T sendWhenCurrent(Function<InstanceId, HubRequest> request, Function<JsonValue, T> reader) {
        heartbeat();
        return Optional.ofNullable(wish)
                .flatMap(held -> credential.send(request.apply(held.id()), reader, Refusals::endsRegistration))
                .orElseThrow(() -> new RegistryException("the client holds no peer registration"));
    }

    /** For an extension's route, whose {@code not_found} says nothing about the registration. */
    JsonValue sendToExtension(HubRequest request) {
        try {
            return credential
                    .send(request, answer -> answer, Refusals::endsCredential)
                    .orElseThrow(() -> new IllegalStateException("the client holds no peer registration"));
        } catch (HubException e) {
            if (e.code() == ErrorCode.RECOVERED || Refusals.endsCredential(e)) {
                keeper.nudge();
            }
            throw e;
        }
    }

    private void renew() {
        try {
            heartbeat();
            syncServices();
            refusal = null;
        } catch (RegistryException e) {
            refusal = e.isRefusal() ? e : null;
            throw e;
        }
    }

    private void heartbeat() {
        write(link.timeout(), () -> {
            Wish held = wish;
            if (held != null) {
                Duration timeout = Deadline.longer(renewAfter.multipliedBy(3).dividedBy(4), Duration.ofMillis(50));
                sendOrRegisterAgain(
                        held,
                        HubRequest.control("POST", Wire.path(Wire.HEARTBEAT, held.id()))
                                .within(timeout));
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
        try {
            return credential
                    .send(request, answer -> answer, Refusals::endsRegistration)
                    .isPresent();
        } catch (HubException e) {
            if (Refusals.endsRegistration(e)) {
                return false;
            }
            throw e;
        }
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
}
