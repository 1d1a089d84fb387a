package dev.muster.tests.torture.load;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Update;
import dev.muster.discovery.internal.json.Json;
import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;
import dev.muster.tests.torture.history.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Reads every service from one hub. */
final class Auditor {
    /** It makes the log grow, so that a run has snapshots. */
    private static final Map<String, String> PADDING = Map.of("padding", "x".repeat(7000));

    private Auditor() {}

    /**
     * Empty unless the hub had every acknowledged write. A member of a cluster must first have caught up, and the same hub
     * must be ready afterwards, which on etcd means that no other had taken over.
     */
    static Optional<Event> audit(Http http, HubAddress hub, Store store) throws InterruptedException {
        List<Object> facts = new ArrayList<>(List.of("from", System.nanoTime()));
        Optional<String> identity = identity(http, hub);
        if (identity.isEmpty() || (store == Store.CLUSTER && !catchUp(http, hub))) {
            return Optional.empty();
        }
        for (String service : Services.ALL) {
            Optional<List<Endpoint>> listed = lookUp(http, hub, service).map(Update::endpoints);
            if (listed.isEmpty()) {
                return Optional.empty();
            }
            facts.addAll(List.of(service, Services.labels(listed.get())));
        }
        return http.get(hub, "/v1/ready").isOk() && identity.equals(identity(http, hub))
                ? Optional.of(Event.now("auditor", Kind.AUDIT, facts.toArray()))
                : Optional.empty();
    }

    /** Writes through a hub, which answers only once it has applied that write and so every earlier one. */
    static boolean catchUp(Http http, HubAddress hub) throws InterruptedException {
        return write(http, hub, "at-" + hub.controlPort());
    }

    /** Adds 7 KB to the log. Returns whether that was acknowledged. */
    static boolean write(Http http, HubAddress hub, String id) throws InterruptedException {
        return http.register(hub, "auditors", Json.object("id", id, "metadata", PADDING))
                .isOk();
    }

    static Optional<Update> lookUp(Http http, HubAddress hub, String service) throws InterruptedException {
        return Optional.of(http.get(hub, "/v1/services/" + service + "/endpoints"))
                .filter(Http.Answer::isOk)
                .map(list -> Update.fromJson(list.body()));
    }

    private static Optional<String> identity(Http http, HubAddress hub) throws InterruptedException {
        return Optional.of(http.get(hub, "/v1/hub")).filter(Http.Answer::isOk).map(info -> info.field("hub_id"));
    }
}
