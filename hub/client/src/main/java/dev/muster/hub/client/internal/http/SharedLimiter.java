package dev.muster.hub.client.internal.http;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.discovery.internal.registry.LruMaps;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the background requests that the clients of one {@link HttpClient} have in flight at each hub. Without it, thousands
 * that return together start more than that client's one thread can finish before they time out, and then all try again.
 * The rest wait in order, and a request's timeout starts with its turn. Thread-safe.
 */
public final class SharedLimiter {
    static final int MAX_IN_FLIGHT = 32;

    /** More than are in flight at three hubs that hang, so that the rest soon hear of the stall. */
    private static final int MAX_THREADS = 4 * MAX_IN_FLIGHT;

    private static final int MAX_THREAD_QUEUES = 256;
    private static final Duration MAX_STALL = Duration.ofSeconds(2);
    private static final Map<HttpClient, SharedLimiter> BY_CLIENT = new WeakHashMap<>();

    /** Each kind of request has turns of its own, so that work which has begun does not wait behind work that has not. */
    public enum Lane {
        RENEWALS,
        REGISTRATIONS,
        STREAMS,
        MESSAGES
    }

    private record Key(ServerAddress hub, Lane lane) {}

    private final class Turns {
        final Set<CountDownLatch> waiting = new LinkedHashSet<>();
        int inFlight;
        volatile Deadline stalledAt = Deadline.after(MAX_STALL, clock);
    }

    private final MonotonicClock clock;
    private final Map<Key, Turns> inUse = new HashMap<>();
    private final Map<Map.Entry<List<Endpoint>, Lane>, Executor> threads = LruMaps.map(MAX_THREAD_QUEUES);

    SharedLimiter(MonotonicClock clock) {
        this.clock = clock;
    }

    /** The limiter of the application's HTTP client, or with none a new one. */
    public static synchronized SharedLimiter of(@Nullable HttpClient shared) {
        SharedLimiter fresh = new SharedLimiter(MonotonicClock.system());
        return shared == null ? fresh : BY_CLIENT.computeIfAbsent(shared, absent -> fresh);
    }

    /** For background work that will wait for a turn at these hubs. Thousands of waiting threads would slow all that wake one. */
    Executor threadsFor(List<Endpoint> hubs, Lane lane) {
        return threads.computeIfAbsent(
                Map.entry(hubs, lane),
                absent -> new TaskQueue("muster-" + lane.name().toLowerCase(Locale.ROOT), MAX_THREADS));
    }

    /** Waits for a turn as long as earlier requests keep ending, so that a hub which hangs does not hold its clients. */
    <T> T pass(ServerAddress hub, @Nullable Lane lane, Supplier<T> requests) {
        if (lane == null) {
            return requests.get();
        }
        Key key = new Key(hub, lane);
        CountDownLatch turn = new CountDownLatch(1);
        Turns turns = enter(key, turn);
        try {
            while (turn.getCount() > 0 && !turn.await(turns.stalledAt.nextLook().toNanos(), NANOSECONDS)) {
                if (turns.stalledAt.hasPassed()) {
                    throw new NoAnswerException(
                            "the hub at " + hub + " has yet to answer " + MAX_IN_FLIGHT
                                    + " earlier requests on this HTTP client",
                            false,
                            new TimeoutException());
                }
            }
            return requests.get();
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        } finally {
            leave(key, turns, turn);
        }
    }

    private synchronized Turns enter(Key key, CountDownLatch turn) {
        Turns turns = inUse.computeIfAbsent(key, absent -> new Turns());
        turns.waiting.add(turn);
        giveNextTurn(turns);
        return turns;
    }

    private synchronized void leave(Key key, Turns turns, CountDownLatch turn) {
        if (!turns.waiting.remove(turn)) {
            turns.inFlight--;
            giveNextTurn(turns);
        }
        if (turns.inFlight == 0) {
            inUse.remove(key);
        }
    }

    private void giveNextTurn(Turns turns) {
        if (turns.inFlight < MAX_IN_FLIGHT && !turns.waiting.isEmpty()) {
            CountDownLatch next = turns.waiting.iterator().next();
            turns.waiting.remove(next);
            turns.inFlight++;
            turns.stalledAt = Deadline.after(MAX_STALL, clock);
            next.countDown();
        }
    }
}
