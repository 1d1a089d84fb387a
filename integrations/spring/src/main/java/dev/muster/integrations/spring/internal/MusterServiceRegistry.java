package dev.muster.integrations.spring.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.internal.text.Text;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.cloud.client.discovery.event.InstanceRegisteredEvent;
import org.springframework.cloud.client.serviceregistry.Registration;
import org.springframework.cloud.client.serviceregistry.ServiceRegistry;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.SmartApplicationListener;

/** Lists registrations while the application runs, and withdraws them before anything else of it stops. */
final class MusterServiceRegistry implements ServiceRegistry<Registration>, SmartApplicationListener, SmartLifecycle {
    private static final List<String> STATUSES = List.of(ServiceListing.UP, "DOWN", "OUT_OF_SERVICE");

    private final Registry registry;
    private final MusterProperties.Registering settings;
    private final ApplicationContext context;
    private final Map<Object, ServiceListing> listings = new ConcurrentHashMap<>();
    private volatile boolean running;

    MusterServiceRegistry(Registry registry, MusterProperties.Registering settings, ApplicationContext context) {
        this.registry = registry;
        this.settings = settings;
        this.context = context;
    }

    /** The Hold of the application itself. */
    Optional<Hold> ownHold() {
        return Optional.ofNullable(listings.get(OwnRegistration.class)).flatMap(ServiceListing::hold);
    }

    ServiceListing listingOf(Registration registration) {
        return listings.computeIfAbsent(
                keyOf(registration),
                key -> new ServiceListing(
                        registry,
                        ServiceNames.lowerCase(registration.getServiceId()),
                        settings,
                        this::isRunning,
                        () -> context.publishEvent(new InstanceRegisteredEvent<>(this, registration))));
    }

    private static Object keyOf(Registration registration) {
        return registration instanceof OwnRegistration
                ? OwnRegistration.class
                : List.of(
                        ServiceNames.lowerCase(registration.getServiceId()),
                        endpointOf(registration).id());
    }

    private static Endpoint endpointOf(Registration registration) {
        if (registration instanceof OwnRegistration own) {
            return own.endpoint().orElseThrow(() -> new IllegalStateException("the application has no port yet"));
        }
        Endpoint endpoint = Endpoint.of(registration.getHost(), registration.getPort())
                .withMetadata(requireNonNullElse(registration.getMetadata(), Map.of()));
        endpoint = registration.isSecure() ? endpoint.withMetadata("secure", "true") : endpoint;
        return registration.getInstanceId() == null ? endpoint : endpoint.withId(registration.getInstanceId());
    }

    @Override
    public void register(@Nullable Registration registration) {
        listingOf(requireNonNull(registration)).want(endpointOf(registration)).apply();
    }

    /** Returns when the withdrawal has ended. */
    @Override
    public void deregister(@Nullable Registration registration) {
        requireNonNull(registration);
        ServiceListing listing = registration instanceof OwnRegistration
                ? listingOf(registration)
                : listings.remove(keyOf(registration));
        if (listing != null) {
            listing.want(null).apply();
        }
    }

    /** Any status but {@code UP} withdraws, and returns when that has ended. */
    @Override
    public void setStatus(Registration registration, String status) {
        String known = status.strip().toUpperCase(Locale.ROOT);
        if (!STATUSES.contains(known)) {
            throw new MalformedException("the status " + Text.quote(status) + " is not one of " + STATUSES);
        }
        listingOf(registration).setStatus(known).apply();
    }

    @Override
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // Spring's signature.
    public <T> T getStatus(Registration registration) {
        ServiceListing listing = listings.get(keyOf(registration));
        return (T) (listing == null ? "DOWN" : listing.status());
    }

    @Override
    public boolean supportsEventType(Class<? extends ApplicationEvent> type) {
        return ContextClosedEvent.class.isAssignableFrom(type);
    }

    /** This comes before the lifecycle's stop, because executors may refuse work from this event on. */
    @Override
    public void onApplicationEvent(ApplicationEvent event) {
        if (event instanceof ContextClosedEvent closed
                && closed.getApplicationContext().equals(context)) {
            stop();
        }
    }

    @Override
    public void start() {
        running = true;
        listings.values().forEach(ServiceListing::applyLater);
    }

    /** Returns when every withdrawal has ended. The default phase stops before the web server's graceful shutdown. */
    @Override
    public void stop() {
        running = false;
        listings.values().forEach(ServiceListing::applyLater);
        listings.values().forEach(ServiceListing::apply);
    }

    @Override
    public void close() {
        stop();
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
