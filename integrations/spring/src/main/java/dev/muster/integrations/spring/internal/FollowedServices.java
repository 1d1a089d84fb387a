package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.registry.Rules;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.cloud.client.ServiceInstance;

/** The services that this application has asked for. At the limit, the one that has been idle longest is dropped. */
final class FollowedServices implements AutoCloseable {
    private final Registry registry;
    private final MusterProperties.Following settings;
    private final Map<String, FollowedService> followed = new ConcurrentHashMap<>();
    private final Monitor monitor = new Monitor();
    private final ServiceNames names;
    private boolean closed;

    FollowedServices(Registry registry, MusterProperties.Following settings) {
        this.registry = registry;
        this.settings = settings;
        this.names = new ServiceNames(registry, settings);
    }

    ServiceNames names() {
        return names;
    }

    /** Completes at once, except while the service first loads. A name that Muster cannot hold has no instances. */
    CompletableFuture<List<ServiceInstance>> instances(String service) {
        return Rules.isService(service)
                ? find(service).thenApply(FollowedService::instances)
                : CompletableFuture.completedFuture(List.of());
    }

    /**
     * The service of exactly this name, if it has had an endpoint. Otherwise it is one whose name differs only in case, since
     * Spring's users write a name as they would a host's. Lower case comes first, as providers on the starter register.
     */
    CompletableFuture<FollowedService> find(String name) {
        return load(name)
                .thenCompose(exact -> orElse(exact, () -> load(ServiceNames.lowerCase(name))))
                .thenCompose(lower -> orElse(lower, () -> names.spellingOf(name).thenCompose(this::load)));
    }

    private static CompletableFuture<FollowedService> orElse(
            FollowedService service, Supplier<CompletableFuture<FollowedService>> other) {
        return service.exists() || service.view().status() == View.Status.LOADING
                ? CompletableFuture.completedFuture(service)
                : other.get();
    }

    private CompletableFuture<FollowedService> load(String name) {
        FollowedService known = followed.get(name);
        return (known == null ? follow(name) : known).whenLoaded();
    }

    private FollowedService follow(String name) {
        try (var held = monitor.enter()) {
            if (closed) {
                throw new IllegalStateException("cannot follow " + name + ": the application has stopped");
            }
            FollowedService known = followed.get(name);
            if (known != null) {
                return known;
            }
            if (followed.size() >= settings.maxServices()) {
                FollowedService idlest = followed.values().stream()
                        .filter(FollowedService::isIdle)
                        .min(Comparator.comparingLong(FollowedService::lastAskedNanos))
                        .orElseThrow(() -> new IllegalStateException("cannot follow " + name + ": all "
                                + settings.maxServices() + " that muster.discovery.max-services allows are in use"));
                followed.remove(idlest.view().service());
                idlest.retire();
            }
            FollowedService fresh = new FollowedService(registry, name, settings);
            followed.put(name, fresh);
            return fresh;
        }
    }

    List<View> views() {
        return followed.values().stream().map(FollowedService::view).toList();
    }

    @Override
    public void close() {
        try (var held = monitor.enter()) {
            closed = true;
            views().forEach(View::close);
        }
    }
}
