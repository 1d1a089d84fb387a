package dev.muster.discovery.consul.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.backend.AccessDenied;
import dev.muster.discovery.internal.backend.Backend;
import dev.muster.discovery.internal.concurrent.Backoff;
import dev.muster.discovery.internal.concurrent.RequestLimiter;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.http.AddressRotation;
import dev.muster.discovery.internal.http.HttpDialer;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.text.Text;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.http.HttpHeaders;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/**
 * Sends requests to one Consul agent, at whichever of its name's addresses last answered. Reads and writes have
 * connections of their own, so that watchers never hold up a renewal.
 */
final class Agent {
    private static final int MAX_READS = 4;
    private static final int MAX_WRITES = 8;
    private static final int MAX_TRIES = 8;

    private final Clients clients;
    private final Endpoint address;
    private final AgentChoice choice;
    private final Supplier<String> token;
    private final Duration timeout;
    private final WatchSlots slots;
    private final RequestLimiter reads;
    private final RequestLimiter writes;

    /**
     * Leases have a pool of their own. An agent goes on counting a blocking query's connection until its wait is over, so a
     * connection that the watchers took could not be had back in time.
     */
    record Clients(HttpDialer forReads, HttpDialer forLeases) {}

    /** An answer of any status. */
    record Answer(String from, int status, HttpHeaders headers, String text) {
        Answer ok() {
            if (status != 200) {
                String problem = from + " answered " + status + ": " + Text.quote(text.strip());
                throw status == 403
                        ? new AccessDenied(problem + " (check the token and its rights)", null)
                        : new RegistryException(problem);
            }
            return this;
        }

        <T> T read(Function<JsonValue, T> reader) {
            try {
                return reader.apply(Json.parse(ok().text));
            } catch (MalformedException e) {
                throw new RegistryException(from + " gave no answer of Consul's: " + e.getMessage(), e);
            }
        }
    }

    /** The agent turned a connection away or dropped it, as it does past its limit for one address or its rate limit. */
    static final class TurnedAway extends RegistryException {
        TurnedAway(String message, @Nullable Throwable cause) {
            super(message, cause);
        }
    }

    /** No connection could be made, or no answer came in time. */
    private static final class Unreachable extends RegistryException {
        Unreachable(String message, Throwable cause) {
            super(message, cause);
        }
    }

    Agent(Clients clients, Endpoint address, Supplier<String> token, Duration timeout, WatchSlots slots) {
        this.clients = clients;
        this.address = address;
        this.choice = new AgentChoice(new AddressRotation(List.of(address), clients.forLeases()), this::answers);
        this.token = token;
        this.timeout = timeout;
        this.slots = slots;
        String behind = "Consul at " + address.address() + " has yet to answer earlier requests";
        this.reads = new RequestLimiter(MAX_READS, behind);
        this.writes = new RequestLimiter(MAX_WRITES, behind);
    }

    /** The token that requests carry now; empty for none. */
    String token() {
        return token.get();
    }

    Answer read(String path) {
        return inTurn(reads, to -> send(clients.forReads(), to, "GET", path, null));
    }

    /** A step of keeping a lease, which the agent answers by itself. Each is harmless when repeated. */
    Answer forLease(String method, String path, @Nullable Object body) {
        return inTurn(writes, to -> send(clients.forLeases(), to, method, path, body));
    }

    /** Asks for something that an agent knows by itself, and waits only briefly. A rate limit is an answer too. */
    private boolean answers(ServerAddress to) {
        String none = "/agent/checks?filter=" + Text.percentEncode("CheckID == \"\"");
        try {
            Answer answer =
                    Tasks.callWithin(timeout.dividedBy(3), () -> send(clients.forLeases(), to, "GET", none, null));
            return answer.status() < 500;
        } catch (ExecutionException | TimeoutException e) {
            return false;
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        }
    }

    /** A blocking query, for which the caller has a slot. Consul may add a sixteenth to the wait. */
    Answer block(String path, Duration wait) {
        Duration limit = wait.plus(wait.dividedBy(16)).plus(timeout);
        ServerAddress to = choice.current();
        try {
            return answer(limit, () -> Tasks.runWithin(limit, () -> send(clients.forReads(), to, "GET", path, null)));
        } catch (Unreachable e) {
            choice.checkSoon();
            throw e;
        }
    }

    private interface Request {
        Answer send(ServerAddress to) throws IOException, InterruptedException;
    }

    /** A wait for an answer, which fails as {@link Tasks#callWithin} does. */
    private interface Wait {
        Answer get() throws ExecutionException, TimeoutException, InterruptedException;
    }

    private Answer inTurn(RequestLimiter turns, Request request) {
        return turns.pass(timeout.multipliedBy(4), () -> {
            try {
                return atAnyAddress(to -> answer(timeout, () -> Tasks.callWithin(timeout, () -> request.send(to))));
            } catch (InterruptedException e) {
                throw Tasks.interrupted(e);
            } finally {
                // A Hold gives up on a request before it would time out.
                if (Thread.currentThread().isInterrupted()) {
                    choice.checkSoon();
                }
            }
        });
    }

    private Answer atAnyAddress(Function<ServerAddress, Answer> exchange) throws InterruptedException {
        ServerAddress first = choice.current();
        try {
            return retryWithFewerWatches(() -> exchange.apply(first));
        } catch (Unreachable | TurnedAway failure) {
            ServerAddress other = choice.check();
            if (other.equals(first)) {
                throw failure;
            }
            return retryWithFewerWatches(() -> exchange.apply(other));
        }
    }

    private Answer retryWithFewerWatches(Supplier<Answer> exchange) throws InterruptedException {
        Backoff backoff = new Backoff();
        for (int tries = 1; ; tries++) {
            try {
                return exchange.get();
            } catch (TurnedAway e) {
                slots.shrink();
                if (tries == MAX_TRIES) {
                    throw e;
                }
                Thread.sleep(backoff.next(Duration.ofMillis(200)).toMillis());
            }
        }
    }

    private Answer answer(Duration limit, Wait wait) {
        try {
            Answer answer = wait.get();
            if (answer.status() == 429) {
                throw new TurnedAway(
                        this + " answered 429: " + Text.quote(answer.text().strip()), null);
            }
            return answer;
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        } catch (TimeoutException e) {
            throw new Unreachable(this + " did not answer within " + Text.duration(limit), e);
        } catch (ExecutionException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            if (HttpDialer.neverConnected(cause)) {
                throw new Unreachable("cannot connect to " + this + HttpDialer.whyNotConnected(cause), cause);
            }
            String problem = (cause instanceof SSLException
                            ? "TLS with " + this + " failed: "
                            : "the connection to " + this + " broke: ")
                    + Text.describe(cause);
            throw cause instanceof IOException ? new TurnedAway(problem, cause) : new RegistryException(problem, cause);
        }
    }

    private Answer send(HttpDialer client, ServerAddress to, String method, String path, @Nullable Object body)
            throws IOException, InterruptedException {
        HttpRequest.Builder request = HttpRequest.newBuilder()
                .method(
                        method,
                        body == null
                                ? HttpRequest.BodyPublishers.noBody()
                                : HttpRequest.BodyPublishers.ofByteArray(Json.bytes(body)));
        if (body != null) {
            request.header("Content-Type", "application/json");
        }
        String current = token();
        if (!current.isEmpty()) {
            request.header("X-Consul-Token", current);
        }
        // The body is not read as an InputStream, which on Java 17 would ignore the interrupt that ends a wait.
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        try {
            HttpResponse<Void> response = client.send(
                    to,
                    "/v1" + path,
                    request,
                    HttpResponse.BodyHandlers.ofByteArrayConsumer(
                            part -> part.ifPresent(bytes -> append(text, bytes))));
            return new Answer(toString(), response.statusCode(), response.headers(), text.toString(UTF_8));
        } catch (IOException e) {
            if (Tasks.rootCause(e) instanceof RegistryException tooLarge) {
                throw tooLarge;
            }
            throw e;
        }
    }

    private static void append(ByteArrayOutputStream text, byte[] bytes) {
        if (bytes.length > Backend.MAX_ANSWER_BYTES - text.size()) {
            throw new RegistryException("its answer is over 256 MiB");
        }
        text.writeBytes(bytes);
    }

    void close() {
        clients.forReads().close();
        clients.forLeases().close();
    }

    @Override
    public String toString() {
        return "Consul at " + address.address();
    }
}
