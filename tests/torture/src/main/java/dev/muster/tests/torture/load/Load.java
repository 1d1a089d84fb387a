package dev.muster.tests.torture.load;

import dev.muster.discovery.Endpoint;
import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** The clients that the run itself plays. They can stop and go on, so that the fleet is measured at rest. */
public final class Load implements AutoCloseable {
    private static final int CLERKS = 2;

    private final Map<Worker, Duration> pauses = new LinkedHashMap<>();
    private final List<Thread> threads = new ArrayList<>();
    private final List<HubAddress> hubs;
    private final History history;
    private volatile boolean working;

    /** Only the clerks go through {@code proxies}. */
    public Load(List<HubAddress> hubs, List<HubAddress> proxies, History history, long seed) {
        this.hubs = hubs;
        this.history = history;
        for (int i = 0; i < CLERKS; i++) {
            pauses.put(new Clerk("clerk" + i, proxies, history, new Random(seed + i)), Duration.ofMillis(50));
        }
        for (HubAddress hub : hubs) {
            pauses.put(http -> Auditor.audit(http, hub).ifPresent(history::add), Duration.ofMillis(100));
            pauses.put(new Sentry(hub, history), Duration.ofMillis(50));
            pauses.put(new Forger(hub, history), Duration.ofMillis(250));
        }
    }

    public void start() {
        working = true;
        pauses.forEach((worker, pause) -> threads.add(Thread.startVirtualThread(() -> work(worker, pause))));
    }

    private void work(Worker worker, Duration pause) {
        try (Http http = new Http()) {
            while (working) {
                worker.step(http);
                Thread.sleep(pause);
            }
        } catch (InterruptedException | RuntimeException e) {
            history.add(Event.now("load", Kind.CRASH, "error", e));
        }
    }

    public void stop() throws InterruptedException {
        working = false;
        for (Thread thread : threads) {
            thread.join();
        }
        threads.clear();
    }

    /** An audit of whichever hub is ready, which leaves no connection open. */
    public Optional<Event> audit() throws InterruptedException {
        try (Http http = new Http()) {
            for (HubAddress hub : hubs) {
                Optional<Event> audit = Auditor.audit(http, hub);
                if (audit.isPresent()) {
                    return audit;
                }
            }
            return Optional.empty();
        }
    }

    /** How many endpoints a service has on whichever hub answers; 0 if none does. */
    public int size(String service) throws InterruptedException {
        try (Http http = new Http()) {
            for (HubAddress hub : hubs) {
                Optional<List<Endpoint>> listed = Auditor.endpoints(http, hub, service);
                if (listed.isPresent()) {
                    return listed.get().size();
                }
            }
            return 0;
        }
    }

    @Override
    public void close() {
        working = false;
    }
}
