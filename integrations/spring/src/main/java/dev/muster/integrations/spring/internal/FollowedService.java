package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.NoEndpointException;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Selection;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;

/** Presents one service's View as Spring's instances, and counts its open picks. */
final class FollowedService {
    /** The requests that waited for a load resume here, so that one which blocks holds up neither another nor the View. */
    private static final TaskQueue RESUMING = new TaskQueue("muster-load", 1024);

    private final View view;
    private final Selection callable;
    private final MusterProperties.Following settings;
    private final CompletableFuture<Boolean> loaded = new CompletableFuture<>();
    private final Map<String, Selection> byZone = new ConcurrentHashMap<>();
    private final AtomicInteger openPicks = new AtomicInteger();
    private volatile Converted converted = new Converted(List.of(), List.of());
    private volatile long lastAskedNanos = System.nanoTime();
    private volatile boolean hadEndpoints;
    private volatile boolean retired;

    private record Converted(List<Endpoint> endpoints, List<ServiceInstance> instances) {}

    FollowedService(Registry registry, String service, MusterProperties.Following settings) {
        this.settings = settings;
        // All requests share one wait, so that a registry that is down does not slow each of them.
        Tasks.onTimer(settings.loadTimeout(), () -> loaded.complete(false));
        this.view = View.builder(registry, service)
                .sideline(settings.sideline())
                .onChange(changed -> {
                    if (changed.status() != View.Status.LOADING) {
                        loaded.complete(true);
                    }
                })
                .follow();
        this.callable = view.where(endpoint -> endpoint.port() > 0).using(settings.balance());
    }

    View view() {
        return view;
    }

    Duration maxPickTime() {
        return settings.maxPickTime();
    }

    /** Completes as soon as the View has loaded or the load timeout has passed. */
    CompletableFuture<FollowedService> whenLoaded() {
        lastAskedNanos = System.nanoTime();
        return resume(loaded, inTime -> this);
    }

    /** Continues from a wait that many requests share. */
    static <T, R> CompletableFuture<R> resume(CompletableFuture<T> wait, Function<T, R> then) {
        return wait.isDone() ? wait.thenApply(then) : wait.thenApplyAsync(then, Tasks.withCallersClassLoader(RESUMING));
    }

    /** Whether a request has ever found an endpoint under this name. */
    boolean exists() {
        if (!hadEndpoints && !view.endpoints().isEmpty()) {
            hadEndpoints = true;
        }
        return hadEndpoints;
    }

    /** The endpoints that may be called, with those of a zone preferred. Spring compares zones in any case. */
    Selection selection(@Nullable String zone) {
        return zone == null
                ? callable
                : byZone.computeIfAbsent(
                        zone,
                        own -> callable.prefer(endpoint ->
                                own.equalsIgnoreCase(endpoint.metadata().get("zone"))));
    }

    /** The instances that may be called and are not sidelined. */
    @SuppressWarnings("ReferenceEquality") // A selection's list is new after every change.
    List<ServiceInstance> instances() {
        List<Endpoint> endpoints = callable.endpoints();
        Converted last = converted;
        if (last.endpoints() != endpoints) {
            last = new Converted(
                    endpoints,
                    endpoints.stream()
                            .<ServiceInstance>map(endpoint -> new Instance(this, endpoint))
                            .toList());
            converted = last;
        }
        return last.instances();
    }

    /** A selection of one server, for as long as it is listed. */
    Selection only(Endpoint endpoint) {
        return view.where(other -> other.id().equals(endpoint.id())
                && other.port() == endpoint.port()
                && other.host().equals(endpoint.host()));
    }

    /** A pick to hand to {@link #close}; null if the selection has nothing left. */
    @Nullable
    Pick open(Selection selection, @Nullable String key) {
        openPicks.incrementAndGet();
        try {
            return selection.pick(key);
        } catch (NoEndpointException gone) {
            pickEnded();
            return null;
        }
    }

    void close(Pick pick) {
        pick.close();
        pickEnded();
    }

    private void pickEnded() {
        if (openPicks.decrementAndGet() == 0 && retired) {
            view.close();
        }
    }

    boolean isIdle() {
        return openPicks.get() == 0 && loaded.isDone();
    }

    long lastAskedNanos() {
        return lastAskedNanos;
    }

    /** Stops following, as soon as no pick is open. */
    void retire() {
        openPicks.incrementAndGet();
        retired = true;
        pickEnded();
    }
}
