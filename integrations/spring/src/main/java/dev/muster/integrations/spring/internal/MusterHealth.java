package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Hold;
import dev.muster.discovery.View;
import java.util.Map;
import java.util.TreeMap;

/**
 * What the Hold and the Views know, with no I/O. Trouble is {@code UNKNOWN}, which fails no health group: an application
 * that has lost the registry still serves and calls, and a restart would cost it its lists.
 */
record MusterHealth(String status, Map<String, Object> details) {
    static MusterHealth of(FollowedServices services, MusterServiceRegistry registrations) {
        Map<String, Object> details = new TreeMap<>();
        boolean up = true;
        Hold hold = registrations.ownHold().orElse(null);
        if (hold != null) {
            Hold.Status status = hold.status();
            Map<String, String> registration = new TreeMap<>(
                    Map.of("service", hold.service(), "id", hold.endpoint().id(), "status", status.name()));
            hold.refusal().ifPresent(reason -> registration.put("refusal", reason));
            hold.cordon().ifPresent(reason -> registration.put("cordon", reason));
            details.put("registration", registration);
            up = status == Hold.Status.LISTED;
        }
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
            up &= status == View.Status.CURRENT;
        }
        details.put("services", views);
        return new MusterHealth(up ? "UP" : "UNKNOWN", details);
    }
}
