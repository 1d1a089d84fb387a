package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Registry;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The names of the registry's services. No backend pushes them, so they are asked for, and the last answer is kept. */
final class ServiceNames {
    private static final Logger LOG = LoggerFactory.getLogger(ServiceNames.class);

    private final Registry registry;
    private final MusterProperties.Following settings;
    private final AtomicBoolean refreshing = new AtomicBoolean();
    private final CompletableFuture<Boolean> firstAnswer = new CompletableFuture<>();
    private volatile List<String> last = List.of();
    private volatile Map<String, String> byLowerCase = Map.of();
    private volatile Deadline freshUntil = Deadline.after(Duration.ZERO);
    private volatile boolean wanted;
    private volatile boolean failing;

    ServiceNames(Registry registry, MusterProperties.Following settings) {
        this.registry = registry;
        this.settings = settings;
    }

    static String lowerCase(String service) {
        return service.toLowerCase(Locale.ROOT);
    }

    /** Asks the registry. In an outage it gives the last answer, or a gateway would drop its routes. */
    List<String> all() {
        wanted = true;
        return ask();
    }

    /** As {@link #all}, but nothing is asked until the application has shown that it wants the names. */
    List<String> allIfWanted() {
        return wanted ? ask() : List.of();
    }

    private List<String> ask() {
        try {
            List<String> names = registry.services();
            byLowerCase = names.stream().collect(Collectors.toMap(ServiceNames::lowerCase, name -> name, (a, b) -> a));
            last = names;
            failing = false;
        } catch (RegistryException e) {
            if (!failing) {
                LOG.warn("Listing the services: {}", Text.describe(e));
            }
            failing = true;
        } finally {
            freshUntil = Deadline.after(settings.heartbeat());
            firstAnswer.complete(true);
        }
        return last;
    }

    /** The name of a service that differs from this one only in case, or else this one. Only the first lookup is waited for. */
    CompletableFuture<String> spellingOf(String name) {
        if (freshUntil.hasPassed() && refreshing.compareAndSet(false, true)) {
            Future<?> timeout = Tasks.onTimer(settings.loadTimeout(), () -> firstAnswer.complete(false));
            Tasks.start("muster-names", () -> {
                try {
                    ask();
                } finally {
                    timeout.cancel(false);
                    refreshing.set(false);
                }
            });
        }
        return FollowedService.resume(firstAnswer, inTime -> byLowerCase.getOrDefault(lowerCase(name), name));
    }
}
