package dev.muster.tests.torture.load;

import dev.muster.discovery.internal.json.Json;
import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import org.jspecify.annotations.Nullable;

/** Replaces its registration, and then tries every change with what the one before had given it. */
final class Forger implements Worker {
    private static final String SERVICE = "forgers";

    private final HubAddress hub;
    private final HubAddress target;
    private final History history;
    private final String id;

    /** It may come from an earlier process of this hub. */
    private Http.@Nullable Answer previous;

    /** It registers at {@code hub}, and tries what is stale at {@code target}. */
    Forger(HubAddress hub, HubAddress target, History history) {
        this.target = target;
        this.hub = hub;
        this.history = history;
        this.id = "at-" + hub.controlPort();
    }

    @Override
    public void step(Http http) throws InterruptedException {
        Http.Answer stale = previous;
        boolean authorized = stale != null
                && http.as(stale, hub, "POST", "/v1/ext/tally/{id}/authorize").isOk();
        Http.Answer fresh = http.register(hub, SERVICE, Json.object("id", id));
        if (!fresh.isOk()) {
            return;
        }
        previous = fresh;
        if (stale == null) {
            return;
        }
        if (authorized) {
            note("a change under the old epoch", http.as(fresh, hub, "POST", "/v1/ext/tally/change"));
        }
        note("a heartbeat", http.as(stale, target, "POST", "/v1/instances/{id}/heartbeat"));
        note("a replacement", http.replace(target, SERVICE, Json.object("id", id), stale));
        note("leaving", http.as(stale, target, "DELETE", "/v1/services/" + SERVICE + "/instances/{id}"));
        note("a deletion", http.as(stale, target, "DELETE", "/v1/instances/{id}"));
    }

    private void note(String request, Http.Answer answer) {
        if (answer.arrived()) {
            history.add(Event.now("forger", Kind.FORGERY, "request", request, "status", answer.status()));
        }
    }
}
