package dev.muster.hub.client.internal;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.http.AddressRotation;
import dev.muster.discovery.internal.http.HttpDialer;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.ErrorBody;
import dev.muster.hub.protocol.internal.Wire;
import java.io.IOException;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.List;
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

    private final HttpDialer dialer;
    private final @Nullable Supplier<String> token;
    private final Duration timeout;
    private volatile boolean readsNeedToken;
    private final Set<Endpoint> answered = ConcurrentHashMap.newKeySet();

    /** The dialer is closed with this. The token is asked for at each request. */
    public Http(HttpDialer dialer, @Nullable Supplier<String> token, Duration timeout) {
        this.dialer = dialer;
        this.token = token;
        this.timeout = timeout;
    }

    AddressRotation rotationOver(List<Endpoint> hosts) {
        return new AddressRotation(hosts, dialer);
    }

    Duration timeout() {
        return timeout;
    }

    /** The answer's JSON; an empty body reads as null. */
    JsonValue call(ServerAddress port, HubRequest request) {
        return withTokenIfAsked(request, () -> callOnce(port, request));
    }

    private JsonValue callOnce(ServerAddress port, HubRequest request) {
        try (ResponseBody body = new ResponseBody()) {
            return exchange(port, request, body, deadline -> {
                byte[] bytes = body.readAll(deadline);
                return bytes.length == 0 ? JsonValue.of(null) : Json.parse(bytes);
            });
        }
    }

    /** The request's timeout covers only the opening. */
    EventSource open(ServerAddress port, HubRequest request, Duration silenceLimit) {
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

    private EventSource openOnce(ServerAddress port, HubRequest request, Duration silenceLimit) {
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

    private <T> T exchange(ServerAddress port, HubRequest request, ResponseBody body, OnSuccess<T> onSuccess) {
        Duration limit = Deadline.shorter(requireNonNullElse(request.timeout(), timeout), timeout);
        Deadline deadline = Deadline.after(limit);
        String hub = "the hub at " + port;
        int status = 0;
        try {
            // The blocking send, since the asynchronous one completes on the common pool.
            status = Tasks.callWithin(limit, () -> dialer.send(port, request.path(), build(request), head -> body))
                    .statusCode();
            answered.add(port.server());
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
            if (HttpDialer.neverConnected(cause)) {
                throw new NoAnswerException(
                        "cannot connect to " + hub + HttpDialer.whyNotConnected(cause), false, cause);
            }
            if (cause instanceof SSLException) {
                throw new NoAnswerException(
                        "TLS with " + hub + " failed: " + Text.describe(cause),
                        !(cause instanceof SSLHandshakeException),
                        cause);
            }
            throw new NoAnswerException(
                    "the connection to " + hub + " broke: " + Text.describe(cause)
                            + (answered.contains(port.server()) ? "" : hint()),
                    true,
                    cause);
        }
    }

    /** A hub drops a connection that it cannot take without a word. */
    private String hint() {
        return !dialer.isSecure()
                ? " (if it speaks TLS, add ?tls=true to the URI)"
                : " (it may want a client certificate)";
    }

    static NoAnswerException notAHub(ServerAddress port, String answer, Throwable cause) {
        return new NoAnswerException(
                port + " answered " + answer + ", which is no hub's answer: check the port, and any proxy before it",
                true,
                cause);
    }

    private HttpRequest.Builder build(HubRequest request) {
        HttpRequest.Builder builder = HttpRequest.newBuilder();
        request.headers().forEach(builder::header);
        if ((request.control() || readsNeedToken) && token != null) {
            builder.header("authorization", "Bearer " + token.get());
        }
        if (request.body() == null) {
            return builder.method(request.method(), HttpRequest.BodyPublishers.noBody());
        }
        return builder.header("content-type", "application/json")
                .method(request.method(), HttpRequest.BodyPublishers.ofByteArray(Json.bytes(request.body())));
    }

    void useNewConnections() {
        dialer.useNewConnections();
    }

    void close() {
        dialer.close();
    }
}
