package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.registry.Rules;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One registration: what the application wants listed, and the Hold that lists it. Thread-safe. */
final class ServiceListing {
    static final String UP = "UP";

    private static final Logger LOG = LoggerFactory.getLogger(ServiceListing.class);

    private final Registry registry;
    private final String service;
    private final MusterProperties.Registering settings;
    private final BooleanSupplier isRunning;
    private final Runnable onFirstListed;
    private final Executor background = Tasks.withCallersClassLoader(task -> Tasks.start("muster-registration", task));
    private final Monitor applying = new Monitor();
    private final AtomicBoolean queued = new AtomicBoolean();
    private volatile @Nullable Endpoint wanted;
    private volatile String status = UP;
    private volatile @Nullable Hold hold;
    private volatile @Nullable Long firstListedNanos;

    ServiceListing(
            Registry registry,
            String service,
            MusterProperties.Registering settings,
            BooleanSupplier isRunning,
            Runnable onFirstListed) {
        this.registry = registry;
        this.service = service;
        this.settings = settings;
        this.isRunning = isRunning;
        this.onFirstListed = onFirstListed;
    }

    Optional<Hold> hold() {
        return Optional.ofNullable(hold);
    }

    /** Null to be unlisted. */
    ServiceListing want(@Nullable Endpoint endpoint) {
        if (endpoint != null) {
            Rules.checkRegistration(service, endpoint, settings.ttl());
        }
        wanted = endpoint;
        return this;
    }

    /** Any status but {@link #UP} keeps it unlisted, whatever its readiness does. */
    ServiceListing setStatus(String next) {
        status = next;
        return this;
    }

    String status() {
        return status.equals(UP) && wanted == null ? "DOWN" : status;
    }

    void applyLater() {
        if (queued.compareAndSet(false, true)) {
            background.execute(this::apply);
        }
    }

    /** Registers, updates or withdraws to match what is wanted. Returns when a withdrawal has ended. */
    void apply() {
        try (var held = applying.enter()) {
            queued.set(false);
            Endpoint endpoint = isRunning.getAsBoolean() && status.equals(UP) ? wanted : null;
            Hold current = hold;
            if (current != null && endpoint == null) {
                current.close();
                hold = null;
            } else if (current != null && endpoint != null) {
                current.update(endpoint);
            } else if (endpoint != null) {
                hold = register(endpoint);
            }
        }
    }

    private Hold register(Endpoint endpoint) {
        Long since = firstListedNanos;
        return Hold.builder(registry, service, endpoint)
                .ttl(settings.ttl())
                .warmUp(settings.warmUp(), Duration.ofNanos(since == null ? 0 : System.nanoTime() - since))
                .withdrawalTimeout(settings.withdrawalTimeout())
                .withdrawalDelay(settings.withdrawalDelay())
                .onStatus(next -> {
                    LOG.info("{} in {} is {}", endpoint, service, next);
                    if (next == Hold.Status.LISTED && firstListedNanos == null) {
                        firstListedNanos = System.nanoTime();
                        background.execute(onFirstListed);
                    }
                })
                .waitForRegistry()
                .start();
    }
}
