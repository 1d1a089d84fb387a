package dev.muster.bench.registry;

import dev.muster.bench.BareHttp;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.internal.Wire;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Plain registrants with a TTL of 30 s, which one thread renews every 10 s over a hundred connections. */
final class Renewals implements AutoCloseable {
    private static final Duration TTL = Duration.ofSeconds(30);
    private static final Duration PERIOD = Duration.ofSeconds(10);
    private static final int CONNECTIONS = 100;

    private final List<BareHttp> connections = new ArrayList<>();
    private final byte[][] heartbeats;
    private final FutureTask<Boolean> loop = new FutureTask<>(this::renew);
    private final AtomicLong renewed = new AtomicLong();
    private volatile boolean paused;
    private volatile boolean closed;

    Renewals(LaunchedHub hub, int registrants) throws IOException {
        heartbeats = new byte[registrants][];
        for (int i = 0; i < CONNECTIONS; i++) {
            connections.add(new BareHttp(hub.writePort()));
        }
        for (int first = 0; first < registrants; first += CONNECTIONS) {
            for (int i = 0, n = first; i < CONNECTIONS; i++, n++) {
                connections
                        .get(i)
                        .send(LaunchedHub.registration(HttpRegistry.service(n), HttpRegistry.endpoint(n), TTL));
            }
            for (int i = 0; i < CONNECTIONS; i++) {
                heartbeats[first + i] = heartbeat(Json.parse(connections.get(i).receive()));
            }
        }
        Thread.ofPlatform().daemon().start(loop);
    }

    private static byte[] heartbeat(JsonValue registered) {
        return BareHttp.request(
                "POST",
                "/v1/instances/" + registered.get("instance_id").string() + "/heartbeat",
                "",
                Wire.CREDENTIAL_HEADER + ": " + registered.get("credential").string());
    }

    /** Answers are read a tick later, when they are there without a wait. Any but a success ends the loop. */
    private boolean renew() throws IOException {
        long tickNanos = PERIOD.toNanos() / (heartbeats.length / CONNECTIONS);
        long due = System.nanoTime();
        for (int next = 0; !closed; ) {
            boolean sending = !paused;
            for (int i = 0; sending && i < CONNECTIONS; i++, next = (next + 1) % heartbeats.length) {
                connections.get(i).send(heartbeats[next]);
            }
            due += tickNanos;
            LockSupport.parkNanos(due - System.nanoTime());
            for (int i = 0; sending && i < CONNECTIONS; i++) {
                connections.get(i).receive();
                renewed.incrementAndGet();
            }
        }
        return true;
    }

    /** Throws if a renewal was refused, as one is after an eviction. */
    long count() throws ExecutionException, InterruptedException {
        if (loop.isDone()) {
            loop.get();
        }
        return renewed.get();
    }

    void pause(boolean paused) {
        this.paused = paused;
    }

    @Override
    public void close() throws ExecutionException, InterruptedException {
        closed = true;
        loop.get();
    }
}
