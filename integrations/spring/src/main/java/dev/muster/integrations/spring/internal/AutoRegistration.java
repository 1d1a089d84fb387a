package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.concurrent.Tasks;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.SmartApplicationListener;

/** Keeps the application listed while it accepts traffic, and withdraws it before anything else of it stops. */
final class AutoRegistration implements SmartApplicationListener, SmartLifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(AutoRegistration.class);

    private final Registry registry;
    private final OwnEndpoint own;
    private final MusterProperties.Registering settings;
    private final ApplicationContext context;
    private final ReentrantLock lock = new ReentrantLock();
    private final AtomicBoolean queued = new AtomicBoolean();
    private volatile boolean running;
    private volatile @Nullable Endpoint readyEndpoint;
    private volatile @Nullable Hold hold;

    AutoRegistration(
            Registry registry, OwnEndpoint own, MusterProperties.Registering settings, ApplicationContext context) {
        this.registry = registry;
        this.own = own;
        this.settings = settings;
        this.context = context;
    }

    Optional<Hold> hold() {
        return Optional.ofNullable(hold);
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return AvailabilityChangeEvent.class.isAssignableFrom(type) || ContextClosedEvent.class.isAssignableFrom(type);
    }

    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        if (event instanceof ContextClosedEvent closed
                && closed.getApplicationContext().equals(context)) {
            // This comes before the lifecycle's stop, because executors may refuse work from this event on.
            stop();
        } else if (event instanceof AvailabilityChangeEvent<?> change
                && change.getState() instanceof ReadinessState state) {
            readyEndpoint = state == ReadinessState.ACCEPTING_TRAFFIC ? endpoint() : null;
            reconcileLater();
        }
    }

    private @Nullable Endpoint endpoint() {
        Endpoint endpoint = own.endpoint().orElse(null);
        if (endpoint != null && own.service().isEmpty()) {
            LOG.warn("Not registering: set spring.application.name, or muster.registration.enabled=false");
            return null;
        }
        return endpoint;
    }

    /** Uses another thread, because the event's publisher may be serving a request that the withdrawal would wait for. */
    private void reconcileLater() {
        if (queued.compareAndSet(false, true)) {
            Tasks.start("muster-registration", () -> reconcile(() -> queued.set(false)));
        }
    }

    /** Makes a change under the lock, then registers or withdraws to match the state. */
    private void reconcile(Runnable change) {
        lock.lock();
        try {
            change.run();
            Endpoint wanted = running ? readyEndpoint : null;
            Hold held = hold;
            if (wanted == null && held != null) {
                held.close();
                hold = null;
            } else if (wanted != null && held == null) {
                hold = register(own.service().orElseThrow(), wanted);
            }
        } finally {
            lock.unlock();
        }
    }

    private Hold register(String service, Endpoint endpoint) {
        return Hold.builder(registry, service, endpoint)
                .ttl(settings.ttl())
                .withdrawalTimeout(settings.withdrawalTimeout())
                .withdrawalDelay(settings.withdrawalDelay())
                .onStatus(status -> LOG.info("{} in {} is {}", endpoint, service, status))
                .waitForRegistry()
                .start();
    }

    @Override
    public void start() {
        running = true;
        reconcileLater();
    }

    /** Returns when the withdrawal has ended. The default phase stops before the web server's graceful shutdown. */
    @Override
    public void stop() {
        reconcile(() -> running = false);
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Runs just after Eureka's listener, which does not block, and whose callers are slow to hear of a withdrawal. */
    @Override
    public int getOrder() {
        return 1;
    }
}
