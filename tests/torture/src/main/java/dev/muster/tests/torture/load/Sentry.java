package dev.muster.tests.torture.load;

import dev.muster.discovery.internal.json.Json;
import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import org.jspecify.annotations.Nullable;

/** Keeps offering one hub a credential that it gave out, to learn for how long it accepts any. */
final class Sentry implements Worker {
    private final HubAddress hub;
    private final History history;
    private Http.@Nullable Answer registered;
    private int attempts;

    Sentry(HubAddress hub, History history) {
        this.hub = hub;
        this.history = history;
    }

    @Override
    public void step(Http http) throws InterruptedException {
        if (registered == null) {
            // Each attempt has an id of its own, so that one which arrives late replaces no other.
            Http.Answer answer =
                    http.register(hub, "sentries", Json.object("id", hub.controlPort() + "-" + ++attempts));
            registered = answer.isOk() ? answer : null;
            return;
        }
        long from = System.nanoTime();
        Http.Answer answer = http.as(registered, hub, "POST", "/v1/instances/{id}/heartbeat");
        if (answer.isOk()) {
            history.add(Event.now("sentry", Kind.ACCEPTED, "from", from, "hub", registered.field("hub_id")));
        } else if (answer.status() / 100 == 4) {
            history.add(Event.now("sentry", Kind.REFUSED, "answer", answer));
            registered = null;
        }
    }
}
