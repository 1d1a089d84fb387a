package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registry;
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
final class Listing implements SmartApplicationListener, SmartLifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(Listing.class);

    private final Registry registry;
    private final OwnEndpoint own;
    private final MusterProperties.Registering settings;
    private final ApplicationContext context;
    private final ReentrantLock turn = new ReentrantLock();
    private final AtomicBoolean queued = new AtomicBoolean();
    private volatile boolean running;
    private volatile @Nullable Endpoint whileReady;
    private volatile @Nullable Hold hold;

    Listing(Registry registry, OwnEndpoint own, MusterProperties.Registering settings, ApplicationContext context) {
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
            // Ahead of the lifecycle's stop, since executors may refuse work from this event on.
            stop();
        } else if (event instanceof AvailabilityChangeEvent<?> change
                && change.getState() instanceof ReadinessState state) {
            whileReady = state == ReadinessState.ACCEPTING_TRAFFIC ? endpoint() : null;
            settleLater();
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

    /** Not on the publisher's thread: that may be serving a request which the withdrawal would wait for. */
    private void settleLater() {
        if (queued.compareAndSet(false, true)) {
            Thread.ofVirtual().name("muster-listing").start(() -> settle(() -> queued.set(false)));
        }
    }

    private void settle(Runnable onTurn) {
        turn.lock();
        try {
            onTurn.run();
            Endpoint wanted = running ? whileReady : null;
            Hold held = hold;
            if (wanted == null && held != null) {
                held.close();
                hold = null;
            } else if (wanted != null && held == null) {
                hold = register(own.service().orElseThrow(), wanted);
            }
        } finally {
            turn.unlock();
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
        settleLater();
    }

    /** Returns when the withdrawal has ended. The default phase stops before the web server's graceful shutdown. */
    @Override
    public void stop() {
        settle(() -> running = false);
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    /** Just after Eureka's listener, which does not block and whose callers need all the notice they can get. */
    @Override
    public int getOrder() {
        return 1;
    }
}
