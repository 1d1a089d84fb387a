package dev.muster.bench.registry;

import dev.muster.bench.BareHttp;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.internal.Wire;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Plain registrants with a TTL of 30 s, which one thread renews every 10 s over a hundred connections. */
final class Renewals implements AutoCloseable {
    private static final Duration TTL = Duration.ofSeconds(30);
    private static final Duration PERIOD = Duration.ofSeconds(10);
    private static final int CONNECTIONS = 100;

    private final List<MovingConnection> connections = new ArrayList<>();
    private final Map<Integer, byte[]> heartbeats = new ConcurrentHashMap<>();
    private final int registrants;
    private final FutureTask<Boolean> loop = new FutureTask<>(this::renew);
    private final AtomicLong renewed = new AtomicLong();
    private volatile boolean paused;
    private volatile boolean closed;

    /**
     * Returns once all are registered. The first renew meanwhile.
     *
     * @param patience for how long a renewal that fails is tried again
     */
    Renewals(List<LaunchedHub> hubs, int registrants, Duration patience) throws Exception {
        this.registrants = registrants;
        List<Integer> ports = hubs.stream().map(LaunchedHub::writePort).toList();
        for (int i = 0; i < CONNECTIONS; i++) {
            connections.add(new MovingConnection(ports, i % ports.size(), patience));
        }
        Thread.ofPlatform().daemon().start(loop);
        new Writers(registrants, ports, (writers, client, n, pass) -> register(writers.get(client), n)).writeEachOnce();
    }

    private void register(BareHttp http, int n) throws IOException {
        String answer = http.exchange(LaunchedHub.registration(HttpRegistry.service(n), HttpRegistry.endpoint(n), TTL));
        heartbeats.put(n, heartbeat(Json.parse(answer)));
    }

    private static byte[] heartbeat(JsonValue registered) {
        return BareHttp.request(
                "POST",
                "/v1/instances/" + registered.get("instance_id").string() + "/heartbeat",
                "",
                Wire.CREDENTIAL_HEADER + ": " + registered.get("credential").string());
    }

    /** Answers are read a tick later, when they are there without a wait. A renewal that goes on failing ends the loop. */
    private boolean renew() throws IOException {
        long tickNanos = PERIOD.toNanos() / (registrants / CONNECTIONS);
        long due = System.nanoTime();
        for (int next = 0; !closed; ) {
            int sent = 0;
            for (int i = 0; !paused && i < CONNECTIONS; i++, next = (next + 1) % registrants) {
                byte[] heartbeat = heartbeats.get(next);
                if (heartbeat != null) {
                    connections.get(sent++).send(heartbeat);
                }
            }
            due += tickNanos;
            LockSupport.parkNanos(due - System.nanoTime());
            for (int i = 0; i < sent; i++) {
                connections.get(i).awaitSuccess();
                renewed.incrementAndGet();
            }
        }
        return true;
    }

    /** Waits until each registrant has renewed once more, which shows that none was evicted. */
    void awaitAllRenewed() throws ExecutionException, InterruptedException {
        Deadline deadline = Deadline.after(TTL.multipliedBy(2));
        for (long wanted = count() + registrants + CONNECTIONS; count() < wanted; Thread.sleep(10)) {
            if (deadline.hasPassed()) {
                throw new IllegalStateException(wanted - count() + " registrants have not renewed");
            }
        }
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
