package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.NoEndpointException;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Selection;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.ServiceInstance;

/** Presents one service's View as Spring's instances, and counts its open picks. */
final class FollowedService {
    /** The requests that waited for a load resume here, so that one which blocks holds up neither another nor the View. */
    private static final TaskQueue RESUMING = new TaskQueue("muster-load", 1024);

    private final View view;
    private final MusterProperties.Following settings;
    private final CompletableFuture<Boolean> loaded = new CompletableFuture<>();
    private final Map<String, Deadline> sidelined = new ConcurrentHashMap<>();
    private final AtomicInteger openPicks = new AtomicInteger();
    private volatile Converted converted = new Converted(List.of(), List.of());
    private volatile long lastAskedNanos = System.nanoTime();
    private volatile boolean retired;

    private record Converted(List<Endpoint> endpoints, List<ServiceInstance> instances) {}

    FollowedService(Registry registry, String service, MusterProperties.Following settings) {
        this.settings = settings;
        // All requests share one wait, so that a registry that is down does not slow each of them.
        Tasks.onTimer(settings.loadTimeout(), () -> loaded.complete(false));
        this.view = View.builder(registry, service)
                .onChange(changed -> {
                    if (changed.status() != View.Status.LOADING) {
                        loaded.complete(true);
                    }
                })
                .follow();
    }

    View view() {
        return view;
    }

    Duration maxPickTime() {
        return settings.maxPickTime();
    }

    /** The instances that may be called, as soon as the View has loaded or the load timeout has passed. */
    CompletableFuture<List<ServiceInstance>> instances() {
        lastAskedNanos = System.nanoTime();
        return loaded.isDone()
                ? CompletableFuture.completedFuture(withoutSidelined())
                : loaded.thenApplyAsync(inTime -> withoutSidelined(), Tasks.withCallersClassLoader(RESUMING));
    }

    private List<ServiceInstance> withoutSidelined() {
        List<ServiceInstance> all = callable();
        if (sidelined.isEmpty()) {
            return all;
        }
        sidelined.values().removeIf(Deadline::hasPassed);
        List<ServiceInstance> rest = all.stream()
                .filter(instance -> !sidelined.containsKey(((Instance) instance).address()))
                .toList();
        return rest.isEmpty() ? all : rest;
    }

    @SuppressWarnings("ReferenceEquality") // The View's list is new after every change.
    private List<ServiceInstance> callable() {
        List<Endpoint> endpoints = view.endpoints();
        Converted last = converted;
        if (last.endpoints() != endpoints) {
            last = new Converted(
                    endpoints,
                    endpoints.stream()
                            .filter(endpoint -> endpoint.port() > 0 && endpoint.weight() > 0)
                            .<ServiceInstance>map(endpoint -> new Instance(this, endpoint))
                            .toList());
            converted = last;
        }
        return last.instances();
    }

    void sideline(Endpoint endpoint) {
        sidelined.put(Instance.addressOf(endpoint), Deadline.after(settings.sideline()));
    }

    /** A pick to hand to {@link #close}; null if the selection has nothing left. */
    @Nullable
    Pick open(Selection selection) {
        openPicks.incrementAndGet();
        try {
            return selection.pick();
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
