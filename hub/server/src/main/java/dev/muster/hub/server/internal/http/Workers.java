package dev.muster.hub.server.internal.http;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.concurrent.FairQueue;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.limits.Quota;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

/** The threads for handlers that cannot run on an event loop, and each route's limit on those. Thread-safe. */
final class Workers {
    private final Supplier<Quota> newQuota;
    private final Map<Route, Quota> quotas = new ConcurrentHashMap<>();
    private final ExecutorService blocking = Executors.newThreadPerTaskExecutor(
            Thread.ofVirtual().name("muster-hub-request").factory());
    private final FairQueue<Client> costlyTasks = new FairQueue<>();

    /** This is a platform thread, since a busy virtual one would keep its carrier from the registrations. */
    private final ExecutorService costly = Executors.newSingleThreadExecutor(
            Thread.ofPlatform().daemon().name("muster-hub-listing").factory());

    Workers(Supplier<Quota> newQuota) {
        this.newQuota = newQuota;
    }

    Quota quotaOf(Route route) {
        return quotas.computeIfAbsent(route, unused -> newQuota.get());
    }

    void runBlocking(Runnable task) {
        run(blocking, task);
    }

    synchronized void runCostly(Client client, Runnable task) {
        run(costly, () -> nextCostly().run());
        costlyTasks.add(client, task);
    }

    private synchronized Runnable nextCostly() {
        return costlyTasks.remove();
    }

    private static void run(Executor executor, Runnable task) {
        try {
            executor.execute(task);
        } catch (RejectedExecutionException stopped) {
            throw HubException.notReady("the hub is stopping");
        }
    }

    /** Takes no more handlers, and waits for those that run, also if their clients have gone. */
    void drain(Deadline deadline) throws InterruptedException {
        blocking.shutdown();
        blocking.awaitTermination(deadline.remaining().toNanos(), NANOSECONDS);
    }

    void interrupt() {
        blocking.shutdownNow();
        costly.shutdownNow();
    }
}
