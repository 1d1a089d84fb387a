package dev.muster.hub.client.internal.http;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.http.AddressRotation;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.registry.RegistryClosed;
import dev.muster.discovery.internal.registry.RestartListeners;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.Wire;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.Iterator;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Routes requests to a hub that may be at any of several addresses, and finds its control port. A request goes to the
 * address that last answered, and a write moves on only if it is known to have done nothing there.
 */
public final class HubConnection {
    /** For requests that the hub answers with no wait, such as lookups and renewals. */
    public static final Duration SHORT_TIMEOUT = Duration.ofSeconds(10);

    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(1);

    /** Behind a balancer, one address is several hubs, and each new connection may reach another. */
    private static final int TRIES_ON_A_CLUSTER = 4;

    private final HubUri uri;
    private final HttpCalls http;
    private final SharedLimiter limiter;
    private final NamespaceCheck namespace;
    private final RestartListeners restarts = new RestartListeners();
    private final AtomicLong answers = new AtomicLong();
    private final AddressRotation addresses;
    private volatile @Nullable ControlPort control;
    private final AtomicBoolean silenceReported = new AtomicBoolean();
    private final AtomicBoolean spread = new AtomicBoolean();

    /** This client knew of no cluster at its first request, so it draws a hub if it meets one. */
    private final AtomicBoolean drawLater = new AtomicBoolean();

    private volatile boolean cluster;
    private volatile boolean closed;

    /** A host's control port, known to belong to the same hub as its public port. */
    private record ControlPort(ServerAddress host, ServerAddress address, HubInfoBody info) {}

    public HubConnection(HubUri uri, HttpCalls http, SharedLimiter limiter) {
        this.uri = uri;
        this.addresses = http.rotationOver(uri.hosts());
        this.http = http;
        this.limiter = limiter;
        this.namespace = new NamespaceCheck(uri.namespace(), this::describeFirst);
    }

    /** Whether the hub has said that it is a member of a cluster, whose other hubs could take a request that it fails. */
    public boolean isCluster() {
        return cluster;
    }

    public void sawCluster(boolean isMember) {
        cluster = isMember;
        addresses.shuffle(isMember);
        if (isMember && drawLater.getAndSet(false)) {
            spread.set(false);
        }
    }

    /** Where to run background work that makes a request in this lane. */
    public Executor threadsFor(SharedLimiter.Lane lane) {
        return limiter.threadsFor(uri.hosts(), lane);
    }

    public RestartListeners restarts() {
        return restarts;
    }

    public Duration timeout() {
        return http.timeout();
    }

    public <T> T get(String path, Function<JsonValue, T> reader) {
        HubRequest lookup = HubRequest.toPublic("GET", path).within(SHORT_TIMEOUT);
        return onAnyHost(host -> inTurn(host, lookup, () -> read(host, lookup, reader)), true);
    }

    public <T> T send(HubRequest request, Function<JsonValue, T> reader) {
        return onAnyHost(host -> inTurn(
                host, request, () -> read(request.control() ? controlPort(host).address() : host, request, reader)));
    }

    /** For an answer that is not JSON. */
    public byte[] download(HubRequest request) {
        return onAnyHost(host -> http.download(controlPort(host).address(), request), true);
    }

    /** For a request that belongs to a stream from that host. */
    public void sendTo(ServerAddress host, HubRequest request) {
        limiter.pass(host, request.lane(), () -> http.call(host, request));
    }

    /** How the hub described itself when its control port was last found. */
    public HubInfoBody knownInfo() {
        return onAnyHost(host -> {
            ControlPort known = control;
            return known != null && known.host().equals(host)
                    ? known.info()
                    : limiter.pass(
                            host,
                            SharedLimiter.Lane.REGISTRATIONS,
                            () -> controlPort(host).info());
        });
    }

    /** It does no I/O, so it is false while the control port has yet to be found. */
    public boolean isKnownToLack(String feature) {
        ControlPort known = control;
        return known != null && !known.info().features().contains(feature);
    }

    public HubInfoBody freshInfo() {
        control = null;
        return knownInfo();
    }

    /** The stream ends when this closes, if not before. */
    public EventStream open(HubRequest request, Duration silenceLimit) {
        if (silenceReported.getAndSet(false)) {
            // A new hub waits only so long for its callers, which leaves no time to wait out another dead address.
            addresses.preferFirstThat(this::answersPromptly);
        }
        return onAnyHost(host -> inTurn(host, request, () -> http.open(host, request, silenceLimit)));
    }

    private boolean answersPromptly(ServerAddress host) {
        try {
            http.call(host, HubRequest.toPublic("GET", Wire.HUB).within(PROBE_TIMEOUT));
            return true;
        } catch (RegistryException e) {
            return e instanceof HubException;
        }
    }

    /**
     * Has the next requests use new connections, since the others may have died as silently as the one that timed out.
     *
     * @param host the one to try last from now on, if any
     */
    public void reportSilence(@Nullable ServerAddress host) {
        if (host != null) {
            addresses.moveOnFrom(host);
        }
        silenceReported.set(true);
        http.useNewConnections();
    }

    private <T> T onAnyHost(Function<ServerAddress, T> call) {
        return onAnyHost(call, false);
    }

    /** A call that {@code onlyReads} moves on even if it may have arrived. */
    private <T> T onAnyHost(Function<ServerAddress, T> call, boolean onlyReads) {
        if (!spread.get() && !closed && spread.compareAndSet(false, true)) {
            drawAHub();
        }
        for (int round = 1; ; round++) {
            try {
                return onEachHost(call, onlyReads);
            } catch (RegistryException e) {
                boolean didNothing = e instanceof HubException refusal
                        ? refusal.isNotReady()
                        : e instanceof NoAnswerException && (onlyReads || !NoAnswerException.mayHaveArrived(e));
                boolean wasQuick =
                        !(e.getCause() instanceof TimeoutException || e.getCause() instanceof HttpTimeoutException);
                if (!cluster
                        || !didNothing
                        || !wasQuick
                        || round * uri.hosts().size() >= TRIES_ON_A_CLUSTER
                        || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
            }
        }
    }

    /** Clients spread only over a cluster. Of other hubs one serves, and the URI's order says which to try first. */
    private void drawAHub() {
        if (!cluster) {
            addresses.preferFirstThat(this::describesItself);
        }
        if (cluster) {
            addresses.preferAnyThat(this::describesItself);
        } else {
            drawLater.set(true);
        }
    }

    private boolean describesItself(ServerAddress host) {
        try {
            sawCluster(read(
                            host,
                            HubRequest.toPublic("GET", Wire.HUB).within(PROBE_TIMEOUT.multipliedBy(2)),
                            HubInfoBody::read)
                    .isCluster());
        } catch (RegistryException e) {
            return false;
        }
        return true;
    }

    private <T> T onEachHost(Function<ServerAddress, T> call, boolean onlyReads) {
        ServerAddress host = addresses.preferred();
        Iterator<ServerAddress> others = null;
        RegistryException failure = null;
        while (true) {
            if (closed) {
                throw new RegistryClosed();
            }
            long answersBefore = answers.get();
            try {
                T result = call.apply(host);
                answers.incrementAndGet();
                addresses.prefer(host);
                return result;
            } catch (NoAnswerException e) {
                boolean mayHaveArrived = NoAnswerException.mayHaveArrived(e);
                // A hub that answers others is only slow, and looking for it again would slow it more.
                if (mayHaveArrived && answers.get() != answersBefore) {
                    throw e;
                }
                control = null;
                addresses.moveOnFrom(host);
                if ((mayHaveArrived && !onlyReads) || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                failure = requireNonNullElse(failure, e);
            } catch (HubException e) {
                addresses.prefer(host);
                if (Wire.hasReason(e, Wire.REASON_ANOTHER_HUB)) {
                    sawCluster(true);
                }
                if (!e.isNotReady()) {
                    throw e;
                }
                failure = e;
            }
            if (others == null) {
                others = addresses.after(host).iterator();
            }
            if (!others.hasNext()) {
                throw failure;
            }
            host = others.next();
        }
    }

    private <T> T inTurn(ServerAddress host, HubRequest request, Supplier<T> send) {
        return limiter.pass(host, request.lane(), () -> {
            namespace.before(host, request);
            return send.get();
        });
    }

    /** Whatever becomes of this lookup, the request that needs it has not been sent. */
    private HubInfoBody describeFirst(ServerAddress port) {
        try {
            return read(
                    port, HubRequest.toPublic("GET", Wire.HUB).within(HttpCalls.CONNECT_TIMEOUT), HubInfoBody::read);
        } catch (NoAnswerException e) {
            throw new NoAnswerException(Text.describe(e), false, e.getCause());
        }
    }

    private ControlPort controlPort(ServerAddress host) {
        ControlPort known = control;
        if (known != null && known.host().equals(host)) {
            return known;
        }
        HubInfoBody info = describeFirst(host);
        sawCluster(info.isCluster());
        int reported = info.features().contains(Wire.FEATURE_CONTROL) ? host.port() : info.controlPort();
        ServerAddress port = host.withPort(uri.controlPort() != 0 ? uri.controlPort() : reported);
        checkSameHub(host, port, () -> describeFirst(port).hubId().equals(info.hubId()));
        known = new ControlPort(host, port, info);
        control = known;
        return known;
    }

    private static void checkSameHub(ServerAddress host, ServerAddress port, BooleanSupplier same) {
        String fix = ": if the control port is mapped or forwarded, add ?control=PORT to the URI";
        try {
            if (same.getAsBoolean()) {
                return;
            }
        } catch (NoAnswerException e) {
            throw new NoAnswerException(Text.describe(e) + ", the control port of " + host + fix, false, e.getCause());
        }
        throw new NoAnswerException(
                host + " and its control port " + port.port() + " are different hubs" + fix, false, null);
    }

    private <T> T read(ServerAddress port, HubRequest request, Function<JsonValue, T> reader) {
        JsonValue answer = http.call(port, request);
        try {
            return reader.apply(answer);
        } catch (MalformedException e) {
            throw HttpCalls.notAHub(port, "other JSON (" + e.getMessage() + ")", e);
        }
    }

    public void close() {
        closed = true;
        http.close();
    }
}
