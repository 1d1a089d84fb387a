package dev.muster.hub.client.internal;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.http.AddressRotation;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.registry.RegistryClosed;
import dev.muster.discovery.internal.registry.RestartListeners;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Attempt;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.Iterator;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The way to a hub that may be at any of several addresses. A request goes to the one that last answered, and moves on only
 * if it is known to have done nothing there.
 */
public final class Link {
    static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(10);

    static final Duration ANSWER_ALLOWANCE = Duration.ofMillis(750);

    private static final Duration PROBE_TIMEOUT = Duration.ofSeconds(1);

    private final HubUri uri;
    private final Http http;
    private final Duration timeout;
    private final AtomicLong attempts = new AtomicLong();
    private final Set<EventSource> streams = ConcurrentHashMap.newKeySet();
    private final RestartListeners restarts = new RestartListeners();
    private final AtomicLong answers = new AtomicLong();
    private final AddressRotation addresses;
    private volatile @Nullable Control control;
    private final AtomicBoolean metSilence = new AtomicBoolean();
    private volatile boolean closed;

    /** A host's control port, known to belong to the same hub as its public port. */
    private record Control(ServerAddress host, ServerAddress port, HubInfoBody info) {}

    public Link(HubUri uri, Http http) {
        this.uri = uri;
        this.addresses = http.rotationOver(uri.hosts());
        this.http = http;
        this.timeout = http.timeout();
    }

    public RestartListeners restarts() {
        return restarts;
    }

    public Duration timeout() {
        return timeout;
    }

    /** Follows the wall clock where it can, so that it also rises for a lease that another process made. */
    Attempt nextAttempt(UUID key) {
        return new Attempt(key, attempts.updateAndGet(last -> Math.max(last + 1, System.currentTimeMillis())));
    }

    HubRequest withdrawal(String service, InstanceId instance, Deadline deadline) {
        return WithdrawalCalls.request(Wire.path(Wire.WITHDRAW, service, instance), deadline, timeout);
    }

    public <T> T get(String path, Function<JsonValue, T> reader) {
        HubRequest lookup = HubRequest.open("GET", path).within(LOOKUP_TIMEOUT);
        return onAnyHost(host -> read(host, lookup, reader), true);
    }

    public <T> T send(HubRequest request, Function<JsonValue, T> reader) {
        return onAnyHost(host -> read(request.control() ? control(host).port() : host, request, reader));
    }

    void send(HubRequest request) {
        send(request, answer -> answer);
    }

    /** For a request that belongs to a stream from that host. */
    void sendTo(ServerAddress host, HubRequest request) {
        http.call(host, request);
    }

    /** How the hub described itself when its control port was last found. */
    HubInfoBody knownInfo() {
        return onAnyHost(host -> control(host).info());
    }

    HubInfoBody freshInfo() {
        control = null;
        return knownInfo();
    }

    /** The stream ends when the link closes, unless it is {@linkplain #release released} first. */
    EventSource open(HubRequest request, Duration silenceLimit) {
        if (metSilence.getAndSet(false)) {
            // A new hub waits only so long for its callers, which leaves no time to wait out another dead address.
            addresses.preferFirstThat(this::answersPromptly);
        }
        EventSource stream = onAnyHost(host -> http.open(host, request, silenceLimit));
        streams.add(stream);
        if (closed) {
            release(stream);
        }
        return stream;
    }

    private boolean answersPromptly(ServerAddress host) {
        try {
            http.call(host, HubRequest.open("GET", Wire.HUB).within(PROBE_TIMEOUT));
            return true;
        } catch (RegistryException e) {
            return e instanceof HubException;
        }
    }

    /** The next requests use new connections, since the others may have died as silently as this one. */
    void foundSilent() {
        metSilence.set(true);
        http.useNewConnections();
    }

    /** As {@link #foundSilent}, and they try the other hosts first. */
    void foundSilent(ServerAddress host) {
        addresses.moveOnFrom(host);
        foundSilent();
    }

    void release(EventSource stream) {
        streams.remove(stream);
        stream.close();
    }

    private <T> T onAnyHost(Function<ServerAddress, T> call) {
        return onAnyHost(call, false);
    }

    /** A call that {@code onlyReads} moves on even if it may have arrived. */
    private <T> T onAnyHost(Function<ServerAddress, T> call, boolean onlyReads) {
        ServerAddress host = addresses.preferred();
        Iterator<ServerAddress> others = null;
        RegistryException mostTelling = null;
        while (true) {
            checkOpen();
            long answersBefore = answers.get();
            try {
                T result = call.apply(host);
                answers.incrementAndGet();
                addresses.prefer(host);
                return result;
            } catch (NoAnswerException e) {
                // A hub that answers others is only slow, and looking for it again would slow it more.
                if (e.mayHaveArrived() && answers.get() != answersBefore) {
                    throw e;
                }
                control = null;
                addresses.moveOnFrom(host);
                if ((e.mayHaveArrived() && !onlyReads) || Thread.currentThread().isInterrupted()) {
                    throw e;
                }
                mostTelling = requireNonNullElse(mostTelling, e);
            } catch (HubException e) {
                addresses.prefer(host);
                if (!e.isNotReady()) {
                    throw e;
                }
                mostTelling = e;
            }
            if (others == null) {
                others = addresses.after(host).iterator();
            }
            if (!others.hasNext()) {
                throw mostTelling;
            }
            host = others.next();
        }
    }

    private Control control(ServerAddress host) {
        Control known = control;
        if (known != null && known.host().equals(host)) {
            return known;
        }
        HubRequest describe = HubRequest.open("GET", Wire.HUB).within(Http.CONNECT_TIMEOUT);
        try {
            HubInfoBody info = read(host, describe, HubInfoBody::read);
            int reported = info.features().contains(Wire.FEATURE_CONTROL) ? host.port() : info.controlPort();
            ServerAddress port = host.withPort(uri.controlPort() != 0 ? uri.controlPort() : reported);
            checkSameHub(
                    host,
                    port,
                    () -> read(port, describe, HubInfoBody::read).hubId().equals(info.hubId()));
            known = new Control(host, port, info);
        } catch (NoAnswerException e) {
            // Whatever became of this lookup, the request that needed it was never sent.
            throw new NoAnswerException(Text.describe(e), false, e.getCause());
        }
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
            throw new NoAnswerException(Text.describe(e) + ", the control port of " + host + fix, false, e);
        }
        throw new NoAnswerException(
                host + " and its control port " + port.port() + " are different hubs" + fix, false, null);
    }

    private <T> T read(ServerAddress port, HubRequest request, Function<JsonValue, T> reader) {
        JsonValue answer = http.call(port, request);
        try {
            return reader.apply(answer);
        } catch (MalformedException e) {
            throw Http.notAHub(port, "other JSON (" + e.getMessage() + ")", e);
        }
    }

    void checkOpen() {
        if (closed) {
            throw closedFailure();
        }
    }

    static RegistryException closedFailure() {
        return new RegistryClosed();
    }

    public void close() {
        closed = true;
        streams.forEach(this::release);
        http.close();
    }
}
