package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Hold;
import dev.muster.discovery.View;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;

/**
 * Reports what the Hold and the Views know, with no I/O. Trouble is {@code UNKNOWN}, which fails no health group: an
 * application that has lost the registry still serves and calls, and a restart would cost it its lists.
 */
final class MusterHealth implements HealthIndicator {
    private final FollowedServices services;
    private final ObjectProvider<AutoRegistration> registrations;

    MusterHealth(FollowedServices services, ObjectProvider<AutoRegistration> registrations) {
        this.services = services;
        this.registrations = registrations;
    }

    @Override
    public Health health() {
        Health.Builder health = Health.up();
        registrations.stream().flatMap(own -> own.hold().stream()).forEach(hold -> {
            Hold.Status status = hold.status();
            Map<String, String> registration = new TreeMap<>(
                    Map.of("service", hold.service(), "id", hold.endpoint().id(), "status", status.name()));
            hold.refusal().ifPresent(reason -> registration.put("refusal", reason));
            hold.cordon().ifPresent(reason -> registration.put("cordon", reason));
            health.withDetail("registration", registration);
            if (status != Hold.Status.LISTED) {
                health.unknown();
            }
        });
        Map<String, Object> views = new TreeMap<>();
        for (View view : services.views()) {
            View.Status status = view.status();
            views.put(
                    view.service(),
                    Map.of(
                            "status",
                            status.name(),
                            "endpoints",
                            view.endpoints().size()));
            if (status != View.Status.CURRENT) {
                health.unknown();
            }
        }
        return health.withDetail("services", views).build();
    }
}
