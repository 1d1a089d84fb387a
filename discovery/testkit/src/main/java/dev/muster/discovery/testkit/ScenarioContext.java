package dev.muster.discovery.testkit;

import static dev.muster.discovery.testkit.BehaviourContext.expect;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.Discovery;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.Registry;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** One scenario's use of a rig: a service of its own, what it has opened, and ways to wait. Addresses are never dialled. */
final class ScenarioContext implements AutoCloseable {
    static final Endpoint A = Endpoint.parse("192.0.2.1:80").withId("a");
    static final Duration TTL = Duration.ofSeconds(4);
    static final Duration LONG_TTL = Duration.ofMinutes(5);
    static final Duration PATIENCE = Duration.ofSeconds(40);

    private static final long POLL_MILLIS = 10;

    final Rig rig;
    final String service = "scenario-" + UUID.randomUUID();

    /** For reading the service, and for changing it behind a Hold's back. */
    final Registry observer;

    /** A clock for Holds that must renew only when told to. */
    final AtomicLong nanos = new AtomicLong();

    final List<Hold.Status> statuses = new CopyOnWriteArrayList<>();
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private boolean stopped;

    ScenarioContext(Rig rig) {
        this.rig = rig;
        this.observer = connect();
    }

    <T extends AutoCloseable> T closing(T resource) {
        resources.push(resource);
        return resource;
    }

    Registry connect() {
        return closing(rig.connect());
    }

    Hold.Builder hold(Registrar registrar, Endpoint endpoint) {
        return Hold.builder(registrar, service, endpoint)
                .ttl(TTL)
                .withdrawalDelay(Duration.ZERO)
                .withdrawalTimeout(Duration.ofSeconds(2))
                .onError(failure -> {});
    }

    /** A Hold of {@link #A} that notes its {@link #statuses}. */
    Hold.Builder holdA(Registrar registrar) {
        return hold(registrar, A).onStatus(statuses::add);
    }

    View.Builder view(Discovery discovery) {
        return View.builder(discovery, service).onError(failure -> {});
    }

    /** Every list that a new View shows from now on, the first included. */
    List<List<Endpoint>> watch() throws Exception {
        List<List<Endpoint>> seen = new CopyOnWriteArrayList<>();
        closing(view(connect()).onChange(view -> seen.add(view.endpoints())).follow());
        await("the View to load", () -> !seen.isEmpty());
        return seen;
    }

    /** Asks again if a connection died with an earlier server. */
    List<Endpoint> listed() throws InterruptedException {
        for (Deadline deadline = Deadline.after(PATIENCE); ; Thread.sleep(POLL_MILLIS)) {
            try {
                return observer.resolve(service).endpoints();
            } catch (RegistryException e) {
                expect(!deadline.hasPassed(), "resolve goes on failing: " + Text.describe(e));
            }
        }
    }

    void awaitListed(Endpoint... expected) throws Exception {
        await(List.of(expected) + " to be listed", () -> listed().equals(List.of(expected)));
    }

    /** Ends the lease of {@link #A}, as another process that came and went would. */
    void revoke() {
        observer.deregister(observer.register(service, A, TTL));
    }

    void stop() throws Exception {
        stopped = true;
        rig.stop();
    }

    void start() throws Exception {
        rig.start();
        stopped = false;
    }

    void restartEmpty() throws Exception {
        stop();
        rig.erase();
        start();
    }

    void pass(Duration time) {
        nanos.addAndGet(time.toNanos());
    }

    /** Waits while a second at most creeps by on the Holds' clock, for a retry after a dead connection. */
    void withinASecond(String what, Callable<Boolean> condition) throws Exception {
        long limit = nanos.get() + SECONDS.toNanos(1);
        await(what, () -> {
            nanos.updateAndGet(now -> Math.min(limit, now + MILLISECONDS.toNanos(2)));
            return condition.call();
        });
    }

    static void await(String what, Callable<Boolean> condition) throws Exception {
        for (Deadline deadline = Deadline.after(PATIENCE); !condition.call(); Thread.sleep(POLL_MILLIS)) {
            expect(!deadline.hasPassed(), "waited in vain for " + what);
        }
    }

    static void stays(Duration period, String otherwise, Callable<Boolean> condition) throws Exception {
        for (Deadline deadline = Deadline.after(period); !deadline.hasPassed(); Thread.sleep(POLL_MILLIS)) {
            expect(condition.call(), otherwise);
        }
    }

    static void expectEqual(String what, Object actual, Object expected) {
        expect(actual.equals(expected), what + " is " + actual + " where " + expected + " is due");
    }

    @Override
    public void close() throws Exception {
        if (stopped) {
            start();
        }
        while (!resources.isEmpty()) {
            resources.pop().close();
        }
    }
}
