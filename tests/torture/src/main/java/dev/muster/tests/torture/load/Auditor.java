package dev.muster.tests.torture.load;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Update;
import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Reads every service from one hub. */
final class Auditor {
    private Auditor() {}

    /** Empty unless the same process was ready afterwards, which means that no other had taken over. */
    static Optional<Event> audit(Http http, HubAddress hub) throws InterruptedException {
        List<Object> facts = new ArrayList<>(List.of("from", System.nanoTime()));
        Optional<String> identity = identity(http, hub);
        if (identity.isEmpty()) {
            return Optional.empty();
        }
        for (String service : Services.ALL) {
            Optional<List<Endpoint>> listed = endpoints(http, hub, service);
            if (listed.isEmpty()) {
                return Optional.empty();
            }
            facts.addAll(List.of(service, Services.labels(listed.get())));
        }
        return http.get(hub, "/v1/ready").isOk() && identity.equals(identity(http, hub))
                ? Optional.of(Event.now("auditor", Kind.AUDIT, facts.toArray()))
                : Optional.empty();
    }

    static Optional<List<Endpoint>> endpoints(Http http, HubAddress hub, String service) throws InterruptedException {
        return Optional.of(http.get(hub, "/v1/services/" + service + "/endpoints"))
                .filter(Http.Answer::isOk)
                .map(list -> Update.fromJson(list.body()).endpoints());
    }

    private static Optional<String> identity(Http http, HubAddress hub) throws InterruptedException {
        return Optional.of(http.get(hub, "/v1/hub")).filter(Http.Answer::isOk).map(info -> info.field("hub_id"));
    }
}
