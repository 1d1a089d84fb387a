package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Registry;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.cloud.client.ServiceInstance;

/** The services that this application has asked for. At the limit, the one that has been idle longest is dropped. */
final class FollowedServices implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(FollowedServices.class);

    private final Registry registry;
    private final MusterProperties.Following settings;
    private final Map<String, FollowedService> followed = new ConcurrentHashMap<>();
    private final Monitor monitor = new Monitor();
    private volatile List<String> lastNames = List.of();
    private boolean closed;

    FollowedServices(Registry registry, MusterProperties.Following settings) {
        this.registry = registry;
        this.settings = settings;
    }

    static String lowerCase(String service) {
        return service.toLowerCase(Locale.ROOT);
    }

    /** Completes at once, except while the service first loads. A name that Muster cannot hold has no instances. */
    CompletableFuture<List<ServiceInstance>> instances(String service) {
        String name = lowerCase(service);
        if (!Rules.isService(name)) {
            return CompletableFuture.completedFuture(List.of());
        }
        FollowedService known = followed.get(name);
        return (known == null ? follow(name) : known).instances();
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

    /** Asks the registry. In an outage it gives the last answer, or Spring's own health check would go down. */
    List<String> names() {
        try {
            lastNames = registry.services().stream()
                    .filter(name -> name.equals(lowerCase(name)))
                    .toList();
        } catch (RegistryException e) {
            LOG.warn("Listing the services: {}", Text.describe(e));
        }
        return lastNames;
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
