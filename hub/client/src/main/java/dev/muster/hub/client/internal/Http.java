package dev.muster.hub.client.internal;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.HttpClients;
import dev.muster.discovery.internal.Json;
import dev.muster.discovery.internal.JsonValue;
import dev.muster.discovery.internal.Tasks;
import dev.muster.discovery.internal.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.ErrorBody;
import dev.muster.hub.protocol.internal.Wire;
import java.io.IOException;
import java.net.UnknownHostException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/** One HTTP exchange with one port of one hub, under one deadline, and what its outcome means. */
public final class Http {
    public static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    private volatile HttpClient client;

    /** The client before the last {@link #useNewConnections}, on which requests may still be starting or running. */
    private @Nullable HttpClient previous;

    private boolean closed;
    private final boolean owned;
    private final @Nullable Supplier<String> token;
    private final Duration timeout;
    private final boolean tls;
    private volatile boolean readsNeedToken;
    private final Set<Endpoint> answered = ConcurrentHashMap.newKeySet();

    /** An {@code owned} client is closed with this. The token is asked for at each request. */
    public Http(HttpClient client, boolean owned, boolean tls, @Nullable Supplier<String> token, Duration timeout) {
        this.client = client;
        this.owned = owned;
        this.tls = tls;
        this.token = token;
        this.timeout = timeout;
    }

    Duration timeout() {
        return timeout;
    }

    /** The answer's JSON; an empty body reads as null. */
    JsonValue call(Endpoint port, HubRequest request) {
        return withTokenIfAsked(request, () -> callOnce(port, request));
    }

    private JsonValue callOnce(Endpoint port, HubRequest request) {
        try (ResponseBody body = new ResponseBody()) {
            return exchange(port, request, body, deadline -> {
                byte[] bytes = body.readAll(deadline);
                return bytes.length == 0 ? JsonValue.of(null) : Json.parse(bytes);
            });
        }
    }

    /** The request's timeout covers only the opening. */
    EventSource open(Endpoint port, HubRequest request, Duration silenceLimit) {
        return withTokenIfAsked(request, () -> openOnce(port, request, silenceLimit));
    }

    /** The public listener may have more eyes on it, so it is shown the token only once it has asked. */
    private <T> T withTokenIfAsked(HubRequest request, Supplier<T> exchange) {
        boolean withheld = token != null && !request.control() && !readsNeedToken;
        try {
            return exchange.get();
        } catch (HubException e) {
            if (!withheld || !Refusals.hasReason(e, Wire.REASON_TOKEN)) {
                throw e;
            }
            readsNeedToken = true;
            return exchange.get();
        }
    }

    private EventSource openOnce(Endpoint port, HubRequest request, Duration silenceLimit) {
        ResponseBody body = new ResponseBody();
        try {
            return exchange(port, request, body, deadline -> new EventSource(port, body, silenceLimit));
        } catch (RuntimeException e) {
            body.close();
            throw e;
        }
    }

    private interface OnSuccess<T> {
        T read(Deadline deadline) throws IOException, TimeoutException, InterruptedException;
    }

    private <T> T exchange(Endpoint port, HubRequest request, ResponseBody body, OnSuccess<T> onSuccess) {
        Duration limit = Deadline.shorter(requireNonNullElse(request.timeout(), timeout), timeout);
        Deadline deadline = Deadline.after(limit);
        String hub = "the hub at " + port.address();
        int status = 0;
        try {
            // The blocking send, since the asynchronous one completes on the common pool.
            status = Tasks.callWithin(limit, () -> client.send(build(port, request), head -> body))
                    .statusCode();
            answered.add(port);
            if (status / 100 == 2) {
                return onSuccess.read(deadline);
            }
            throw ErrorBody.read(Json.parse(body.readAll(deadline)));
        } catch (MalformedException e) {
            throw status == 401
                    ? new HubException(ErrorCode.UNAUTHORIZED, hub + " answered 401")
                    : notAHub(port, "HTTP " + status + " to " + request, e);
        } catch (TimeoutException e) {
            throw new NoAnswerException(hub + " did not answer within " + Text.duration(limit), true, e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new NoAnswerException("interrupted while waiting for " + hub, true, e);
        } catch (ExecutionException | IOException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            if (HttpClients.neverConnected(cause)) {
                throw new NoAnswerException("cannot connect to " + hub, false, cause);
            }
            if (cause instanceof SSLException) {
                throw new NoAnswerException(
                        "TLS with " + hub + " failed: " + Text.describe(cause),
                        !(cause instanceof SSLHandshakeException),
                        cause);
            }
            throw new NoAnswerException(
                    "the connection to " + hub + " broke: " + Text.describe(cause)
                            + (answered.contains(port) ? "" : hint()),
                    true,
                    cause);
        }
    }

    /** A hub drops a connection that it cannot take without a word. */
    private String hint() {
        return !tls ? " (if it speaks TLS, add ?tls=true to the URI)" : " (it may want a client certificate)";
    }

    static NoAnswerException notAHub(Endpoint port, String answer, Throwable cause) {
        return new NoAnswerException(
                port.address() + " answered " + answer
                        + ", which is no hub's answer: check the port, and any proxy before it",
                true,
                cause);
    }

    private HttpRequest build(Endpoint port, HubRequest request) throws UnknownHostException {
        HttpRequest.Builder builder = HttpClients.request(tls, port, request.path());
        request.headers().forEach(builder::header);
        if ((request.control() || readsNeedToken) && token != null) {
            builder.header("authorization", "Bearer " + token.get());
        }
        if (request.body() == null) {
            return builder.method(request.method(), HttpRequest.BodyPublishers.noBody())
                    .build();
        }
        return builder.header("content-type", "application/json")
                .method(request.method(), HttpRequest.BodyPublishers.ofByteArray(Json.bytes(request.body())))
                .build();
    }

    /**
     * Gives up the idle connections, each of which would cost a request its whole timeout if it had died unnoticed. The
     * JDK's client can do that only by being replaced, so one that the application shares keeps them.
     */
    synchronized void useNewConnections() {
        if (owned && !closed) {
            if (previous != null) {
                previous.shutdown();
            }
            previous = client;
            client = HttpClients.create(tls ? client.sslContext() : null, CONNECT_TIMEOUT);
        }
    }

    synchronized void close() {
        closed = true;
        if (previous != null) {
            previous.shutdownNow();
        }
        if (owned) {
            client.shutdownNow();
        }
    }
}
