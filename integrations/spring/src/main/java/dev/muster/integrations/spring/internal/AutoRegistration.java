package dev.muster.integrations.spring.internal;

import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.cloud.client.discovery.event.InstancePreRegisteredEvent;
import org.springframework.cloud.client.serviceregistry.AutoServiceRegistration;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.ApplicationListener;

/** Keeps the application registered while it accepts traffic. */
final class AutoRegistration implements ApplicationListener<AvailabilityChangeEvent<?>>, AutoServiceRegistration {
    private static final Logger LOG = LoggerFactory.getLogger(AutoRegistration.class);

    private final MusterServiceRegistry registry;
    private final OwnRegistration own;
    private final ApplicationEventPublisher events;

    AutoRegistration(MusterServiceRegistry registry, OwnRegistration own, ApplicationEventPublisher events) {
        this.registry = registry;
        this.own = own;
        this.events = events;
    }

    @Override
    public void onApplicationEvent(AvailabilityChangeEvent<?> change) {
        if (!(change.getState() instanceof ReadinessState state)
                || own.endpoint().isEmpty()) {
            return;
        }
        boolean ready = state == ReadinessState.ACCEPTING_TRAFFIC;
        if (own.getServiceId().isEmpty()) {
            if (ready) {
                LOG.warn("Not registering: set spring.application.name, or muster.registration.enabled=false");
            }
            return;
        }
        if (ready) {
            events.publishEvent(new InstancePreRegisteredEvent(this, own));
        }
        // The event's publisher may be serving a request that a withdrawal would wait for.
        registry.listingOf(own)
                .want(ready ? own.endpoint().orElseThrow() : null)
                .applyLater();
    }
}
