package dev.muster.hub.client.internal.http;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Backoff;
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
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/** Sends a request to one port of one hub, under one deadline, and turns each way to fail into a clear exception. */
public final class HttpCalls {
    public static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    private static final int MAX_REPEATS = 2;

    /** A connection that the hub had closed fails at once. A request that fails later has lost a live one. */
    private static final Duration REPEAT_WINDOW = Duration.ofSeconds(1);

    private final HttpDialer dialer;
    private final @Nullable Supplier<String> token;
    private final Duration timeout;
    private final String namespace;
    private volatile boolean readsNeedToken;

    /** The ports that have ever answered. False for one at which repeating has failed since, so that it is spared more. */
    private final Map<Endpoint, Boolean> answered = new ConcurrentHashMap<>();

    /** The dialer is closed with this. The token is asked for at each request. */
    public HttpCalls(HttpDialer dialer, @Nullable Supplier<String> token, Duration timeout, String namespace) {
        this.namespace = namespace;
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
        return exchange(port, request, (body, deadline) -> {
            byte[] bytes = body.readAll(deadline);
            return bytes.length == 0 ? JsonValue.of(null) : Json.parse(bytes);
        });
    }

    byte[] download(ServerAddress port, HubRequest request) {
        return exchange(port, request, ResponseBody::readAll);
    }

    /** The request's timeout covers only the opening. */
    EventStream open(ServerAddress port, HubRequest request, Duration silenceLimit) {
        return exchange(port, request, (body, deadline) -> new EventStream(port, body, silenceLimit));
    }

    private interface BodyReader<T> {
        T read(ResponseBody body, Deadline deadline) throws IOException, TimeoutException, InterruptedException;
    }

    /** The way to the public listener may be less guarded, so the token goes there only once the hub has asked for it. */
    private <T> T exchange(ServerAddress port, HubRequest request, BodyReader<T> reader) {
        boolean withheld = token != null && !request.control() && !readsNeedToken;
        ResponseBody body = new ResponseBody();
        try {
            return exchangeOnce(port, request, body, reader);
        } catch (RuntimeException e) {
            body.close();
            if (!(withheld && e instanceof HubException error && Wire.hasReason(error, Wire.REASON_TOKEN))) {
                throw e;
            }
            readsNeedToken = true;
            return exchange(port, request, reader);
        }
    }

    private <T> T exchangeOnce(ServerAddress port, HubRequest request, ResponseBody body, BodyReader<T> reader) {
        Duration limit = Deadline.shorter(requireNonNullElse(request.timeout(), timeout), timeout);
        Deadline deadline = Deadline.after(limit);
        String hub = "the hub at " + port;
        int status = 0;
        try {
            status = send(port, request, body, deadline);
            if (status / 100 == 2) {
                return reader.read(body, deadline);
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
            Throwable cause = causeOf(e);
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
                            + (answered.containsKey(port.server()) ? "" : hint()),
                    true,
                    cause);
        }
    }

    /** Returns the status. The hub may close an idle connection at any time, so a request that meets one is repeated. */
    private int send(ServerAddress port, HubRequest request, ResponseBody body, Deadline deadline)
            throws ExecutionException, TimeoutException, InterruptedException {
        int repeats = answered.getOrDefault(port.server(), false) ? MAX_REPEATS : 0;
        Deadline repeatUntil = Deadline.after(REPEAT_WINDOW);
        Backoff backoff = new Backoff();
        while (true) {
            try {
                HttpResponse<?> response = Tasks.callWithin(
                        deadline.remaining(), () -> dialer.send(port, target(request), build(request), head -> body));
                answered.put(port.server(), true);
                return response.statusCode();
            } catch (ExecutionException e) {
                if (!request.repeatable()) {
                    throw e;
                }
                if (repeats-- == 0 || repeatUntil.hasPassed() || HttpDialer.neverConnected(causeOf(e))) {
                    answered.replace(port.server(), false);
                    throw e;
                }
                // The pause lets the pool drop any other connections that were closed with this one.
                Thread.sleep(backoff.next(deadline.remaining().dividedBy(4)).toMillis());
            }
        }
    }

    private String target(HubRequest request) {
        return namespace.equals(Wire.DEFAULT_NAMESPACE)
                ? request.path()
                : Wire.withQuery(request.path(), Wire.NAMESPACE + "=" + namespace);
    }

    private static Throwable causeOf(Exception failure) {
        return requireNonNullElse(failure.getCause(), failure);
    }

    /** A hub sends nothing on a connection that speaks the wrong protocol, or lacks a certificate. */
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
