package dev.muster.tests.torture.load;

import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Services;

/** Keeps looking a busy service up at one hub, ready or not. Before every other lookup it has the hub catch up. */
final class RevisionReader implements Worker {
    private final HubAddress hub;
    private final History history;
    private long lookups;

    RevisionReader(HubAddress hub, History history) {
        this.hub = hub;
        this.history = history;
    }

    @Override
    public void step(Http http) throws InterruptedException {
        long from = System.nanoTime();
        boolean caughtUp = ++lookups % 2 == 0 && Auditor.catchUp(http, hub);
        Auditor.lookUp(http, hub, Services.CHURN)
                .ifPresent(list -> history.add(Event.now(
                        "reader",
                        Kind.LOOKUP,
                        "from",
                        from,
                        "hub",
                        hub.controlPort(),
                        "caught_up",
                        caughtUp,
                        "revision",
                        list.revision(),
                        "labels",
                        Services.labels(list.endpoints()))));
    }
}
