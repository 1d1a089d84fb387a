package dev.muster.tests.torture.load;

import dev.muster.discovery.Update;
import dev.muster.tests.torture.history.Event;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.history.Kind;
import dev.muster.tests.torture.history.Store;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;

/** The clients that the run itself plays. They can stop and go on, so that the fleet is measured at rest. */
public final class Load implements AutoCloseable {
    private static final int CLERKS = 2;
    private static final int FILLERS = 16;
    private static final int WRITES_OF_A_FILLER = 40;

    /** Asking a hub on disk any faster while it is down would take the processor from its restart. */
    private static final Duration UNSERVED_PAUSE = Duration.ofMillis(750);

    private final Map<Worker, Duration> pauses = new LinkedHashMap<>();
    private final List<Thread> threads = new ArrayList<>();
    private final List<HubAddress> hubs;
    private final History history;
    private final Store store;
    private volatile boolean working;

    /** Only the clerks go through {@code proxies}. */
    public Load(List<HubAddress> hubs, List<HubAddress> proxies, History history, long seed) {
        this.hubs = hubs;
        this.history = history;
        this.store = history.store();
        for (int i = 0; i < CLERKS; i++) {
            pauses.put(new Clerk("clerk" + i, proxies, history, new Random(seed + i)), Duration.ofMillis(50));
        }
        // Three hubs serve at once in a cluster, and together get as much as one does otherwise.
        int slower = store == Store.CLUSTER ? 3 : 1;
        for (HubAddress hub : hubs) {
            pauses.put(
                    http -> Auditor.audit(http, hub, store).ifPresent(history::add), Duration.ofMillis(100L * slower));
            pauses.put(new Sentry(hub, history), Duration.ofMillis(50L * slower));
            // Another member of a cluster may not have heard yet that a credential was replaced.
            HubAddress target = store == Store.CLUSTER ? hubs.get((hubs.indexOf(hub) + 1) % hubs.size()) : hub;
            pauses.put(new Forger(hub, target, history), Duration.ofMillis(250L * slower));
            if (store != Store.ETCD) {
                pauses.put(new RevisionReader(hub, history), Duration.ofMillis(150));
            }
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
                Thread.sleep(store != Store.ETCD && http.wasUnserved() ? UNSERVED_PAUSE : pause);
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

    /** Writes enough for a snapshot, so that hubs load one when they restart and are sent one when they join. */
    public void fillLog() throws InterruptedException {
        try (Http http = new Http(Duration.ofSeconds(10));
                ExecutorService fillers = Executors.newVirtualThreadPerTaskExecutor()) {
            fillers.invokeAll(IntStream.range(0, FILLERS)
                    .<Callable<Boolean>>mapToObj(filler -> () -> fill(http, "filler" + filler))
                    .toList());
        }
    }

    private boolean fill(Http http, String id) throws InterruptedException {
        for (int i = 0; i < WRITES_OF_A_FILLER; i++) {
            if (!Auditor.write(http, hubs.getFirst(), id)) {
                return false;
            }
        }
        return true;
    }

    /** An audit of whichever of these hubs is ready, which leaves no connection open. */
    public Optional<Event> audit(List<HubAddress> candidates) throws InterruptedException {
        try (Http http = new Http()) {
            for (HubAddress hub : candidates) {
                Optional<Event> audit = Auditor.audit(http, hub, store);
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
                Optional<Update> listed = Auditor.lookUp(http, hub, service);
                if (listed.isPresent()) {
                    return listed.get().endpoints().size();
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
