package dev.muster.frontends.consul.internal;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.hub.server.internal.catalog.CatalogListener;
import dev.muster.hub.server.internal.catalog.Member;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.http.Reply;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The queries that wait for a service, or a whole namespace, to change. No thread waits for one. Thread-safe. */
final class BlockingQueries implements CatalogListener {
    /** By the service in lower case, as a client may spell it either way. */
    private final Map<ServiceKey, Set<Runnable>> waiting = new ConcurrentHashMap<>();

    /** Only the thread that changes the catalog uses this. */
    private final Set<ServiceKey> changed = new HashSet<>();

    // A namespace's lists take long to make, and must not delay those of one service. The limit on watches bounds the
    // queues.
    private final Executor ofServices = oneThread("muster-hub-consul-services");
    private final Executor ofNamespaces = oneThread("muster-hub-consul-namespaces");

    private static Executor oneThread(String name) {
        return new ThreadPoolExecutor(
                0,
                1,
                1,
                MINUTES,
                new LinkedBlockingQueue<>(),
                Thread.ofPlatform().daemon().name(name).factory());
    }

    /**
     * Answers by {@code read} after a change, or after the wait. To cancel the result ends the wait.
     *
     * @param isUnchanged asked once the wait has begun, so that no change slips in between
     */
    CompletableFuture<Reply> await(
            ServiceKey key, Duration wait, BooleanSupplier isUnchanged, Supplier<CompletionStage<Reply>> read) {
        ServiceKey folded = key.inLowerCase();
        CompletableFuture<Boolean> woken = new CompletableFuture<>();
        Runnable wake = () -> woken.complete(true);
        waiting.compute(folded, (unused, all) -> {
            Set<Runnable> joined = all == null ? new LinkedHashSet<>() : all;
            joined.add(wake);
            return joined;
        });
        if (!isUnchanged.getAsBoolean()) {
            woken.complete(true);
        }
        CompletableFuture<Reply> reply = woken.completeOnTimeout(false, wait.toNanos(), NANOSECONDS)
                .thenComposeAsync(ended -> read.get(), executorFor(key));
        var unused = reply.whenComplete((given, failure) -> {
            woken.cancel(false);
            waiting.computeIfPresent(folded, (same, all) -> all.remove(wake) && all.isEmpty() ? null : all);
        });
        return reply;
    }

    private Executor executorFor(ServiceKey key) {
        return key.equals(ServiceKey.everyIn(key.namespace())) ? ofNamespaces : ofServices;
    }

    @Override
    public void changed(ServiceKey service, @Nullable Member before, @Nullable Member after, long revision) {
        changed.add(service.inLowerCase());
        changed.add(ServiceKey.everyIn(service.namespace()));
    }

    @Override
    public void settled() {
        changed.forEach(this::wake);
        changed.clear();
    }

    @Override
    public void reset() {
        waiting.keySet().forEach(this::wake);
    }

    private void wake(ServiceKey key) {
        Set<Runnable> all = waiting.remove(key);
        if (all != null) {
            executorFor(key).execute(() -> all.forEach(Runnable::run));
        }
    }
}
