package dev.muster.discovery.redis.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.backend.AccessDenied;
import dev.muster.discovery.internal.backend.Backend;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.registry.RegistryClosed;
import dev.muster.discovery.internal.text.Text;
import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.cluster.api.async.RedisClusterAsyncCommands;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One connection, with a deadline on every command. When it fails, the master is looked for again. */
public final class Redis {
    public static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(2);

    /** What Lettuce says in place of the cause, when a handshake has failed before it starts to wait for it. */
    private static final String CAUSE_LOST = "RedisHandshakeHandler not registered";

    private static final int MAX_HANDSHAKES = 3;

    private final Topology topology;
    private final String name;
    private final Duration timeout;
    private final Monitor monitor = new Monitor();
    private final AtomicInteger sessions = new AtomicInteger();
    private Topology.@Nullable Session session;
    private @Nullable CompletableFuture<Topology.Session> dialling;
    private Deadline nextReplacement = Deadline.after(Duration.ZERO);
    private boolean closed;

    /** A command that is harmless when repeated. */
    interface Command<T> {
        CompletionStage<T> send(RedisClusterAsyncCommands<String, String> commands);
    }

    public Redis(Topology topology, String name, Duration timeout) {
        this.topology = topology;
        this.name = name;
        this.timeout = timeout;
    }

    Topology topology() {
        return topology;
    }

    Duration timeout() {
        return timeout;
    }

    /** Changes with each new connection, which may be to another server. */
    int sessionNumber() {
        return sessions.get();
    }

    /** Tries again after a quick failure, since the connection may have been dead before the call began. */
    <T> T call(Command<T> command) {
        for (boolean last = false; ; last = true) {
            Topology.Session on = session(last);
            Deadline suspect = Deadline.after(Backend.SUSPECT_AFTER);
            try {
                return command.send(on.commands()).toCompletableFuture().get(timeout.toNanos(), NANOSECONDS);
            } catch (InterruptedException e) {
                if (suspect.hasPassed()) {
                    replace(on);
                }
                throw Tasks.interrupted(e);
            } catch (ExecutionException | TimeoutException | RuntimeException e) {
                if (!Failures.isRefusal(e)) {
                    replace(on);
                }
                if (last || Failures.isRefusal(e) || e instanceof TimeoutException) {
                    throw failure(e, timeout, last);
                }
                awaitReplacement();
            }
        }
    }

    private Topology.Session session(boolean sentBefore) {
        CompletableFuture<Topology.Session> awaited;
        try (var held = monitor.enter()) {
            if (session != null && topology.hasMoved()) {
                replace(session);
            }
            if (session != null) {
                return session;
            }
            awaited = dial();
        }
        return await(awaited, sentBefore);
    }

    private void awaitReplacement() {
        CompletableFuture<Topology.Session> awaited;
        try (var held = monitor.enter()) {
            awaited = dialling;
        }
        if (awaited != null) {
            await(awaited, true);
        }
    }

    /** Connecting takes several steps, and in a new process loads much code. */
    private Topology.Session await(CompletableFuture<Topology.Session> awaited, boolean sentBefore) {
        Duration limit = Deadline.longer(timeout.multipliedBy(5), Duration.ofSeconds(10));
        try {
            return awaited.get(limit.toNanos(), NANOSECONDS);
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        } catch (ExecutionException | TimeoutException e) {
            throw failure(e, limit, sentBefore);
        }
    }

    /** A cluster's other shards go on using the old session until the new one is there. */
    private void replace(Topology.Session failed) {
        try (var held = monitor.enter()) {
            if (failed.equals(session) && (!topology.isSharded() || nextReplacement.hasPassed())) {
                nextReplacement = Deadline.after(timeout.dividedBy(4));
                if (!topology.isSharded()) {
                    session = null;
                    hangUp(failed);
                }
                var unused = dial();
            }
        }
    }

    private CompletableFuture<Topology.Session> dial() {
        if (closed) {
            throw new RegistryClosed();
        }
        if (dialling == null) {
            CompletableFuture<Topology.Session> result = new CompletableFuture<>();
            dialling = result;
            Tasks.start("muster-redis-connect", () -> connect(result));
        }
        return dialling;
    }

    private void connect(CompletableFuture<Topology.Session> result) {
        try {
            Topology.Session fresh = handshake();
            Topology.Session old;
            try (var held = monitor.enter()) {
                old = closed ? fresh : session;
                session = closed ? null : fresh;
                sessions.incrementAndGet();
                dialling = null;
            }
            result.complete(fresh);
            retire(old);
        } catch (Throwable failure) {
            monitor.change(() -> {
                dialling = null;
                // Commands on a cluster's old session would only time out, and never name the cause.
                if (Failures.isWrongPassword(failure)) {
                    retire(session);
                    session = null;
                }
            });
            result.completeExceptionally(failure);
        }
    }

    private Topology.Session handshake() {
        for (int tries = 1; ; tries++) {
            try {
                return topology.connect();
            } catch (RuntimeException e) {
                if (tries == MAX_HANDSHAKES
                        || !CAUSE_LOST.equals(Failures.cause(e).getMessage())) {
                    throw e;
                }
            }
        }
    }

    /** Lets the commands that are on it finish first. */
    private void retire(Topology.@Nullable Session old) {
        if (old != null) {
            Tasks.schedule(timeout, "muster-redis-close", () -> hangUp(old));
        }
    }

    private static void hangUp(Topology.@Nullable Session old) {
        if (old != null) {
            var unused = old.connection().closeAsync();
        }
    }

    /** A command that was sent before may have applied, so being denied now does not make it a refusal. */
    private RegistryException failure(Exception failure, Duration waited, boolean sentBefore) {
        Throwable cause = Failures.cause(failure);
        String what = failure instanceof TimeoutException
                ? " did not answer within " + Text.duration(waited)
                : (cause instanceof RedisCommandExecutionException ? " answered: " : " is out of reach: ")
                        + Text.describe(cause);
        boolean denied = Failures.isWrongPassword(cause) || Text.describe(cause).startsWith("NOPERM");
        return denied && !sentBefore ? new AccessDenied(name + what, cause) : new RegistryException(name + what, cause);
    }

    void close() {
        monitor.change(() -> {
            closed = true;
            hangUp(session);
            session = null;
        });
        topology.close();
    }
}
