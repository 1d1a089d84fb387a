package dev.muster.discovery.testkit;

import dev.muster.discovery.Discovery;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.LeaseExpiredException;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.Update;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** One behaviour's use of a backend: what it registered, and ways to say what it expects. */
final class BehaviourContext implements AutoCloseable {
    static final Duration LONG_TTL = Duration.ofMinutes(1);

    private static final long POLL_MILLIS = 20;

    final Registrar registrar;
    final Discovery discovery;
    final String service;
    final Duration settle;
    private final List<Lease> leases = new ArrayList<>();

    BehaviourContext(Registrar registrar, Discovery discovery, String service, Duration settle) {
        this.registrar = registrar;
        this.discovery = discovery;
        this.service = service;
        this.settle = settle;
    }

    Lease register(Endpoint endpoint) {
        return track(registrar.register(service, endpoint, LONG_TTL));
    }

    Lease track(Lease lease) {
        leases.add(lease);
        return lease;
    }

    List<Endpoint> listed() {
        return discovery.resolve(service).endpoints();
    }

    void awaitListed(Endpoint... expected) throws InterruptedException {
        await(settle, "resolve", this::listed, List.of(expected));
    }

    void await(Duration timeout, String what, Supplier<List<Endpoint>> actual, List<Endpoint> expected)
            throws InterruptedException {
        Deadline deadline = Deadline.after(timeout);
        for (List<Endpoint> now = actual.get(); !now.equals(expected); now = actual.get()) {
            expect(!deadline.hasPassed(), what + " gives " + show(now) + " where " + show(expected) + " is due");
            Thread.sleep(POLL_MILLIS);
        }
    }

    /** Holds for a while, since a wrong removal may be as slow to show as any change. */
    void expectStillListed(Duration period, Endpoint... expected) throws InterruptedException {
        Deadline deadline = Deadline.after(period);
        do {
            await(Duration.ZERO, "resolve", this::listed, List.of(expected));
            Thread.sleep(POLL_MILLIS);
        } while (!deadline.hasPassed());
    }

    /** A short part of the settle time, for seeing that something does not happen. */
    Duration moment() {
        return settle.dividedBy(25);
    }

    Update next(Watcher watcher) throws InterruptedException {
        return next(watcher, settle);
    }

    Update next(Watcher watcher, Duration timeout) throws InterruptedException {
        Deadline deadline = Deadline.after(timeout);
        Optional<Update> update;
        do {
            update = watcher.next(deadline.remaining());
        } while (update.isEmpty() && !deadline.hasPassed());
        return update.orElseThrow(
                () -> new AssertionError("the watcher gave no update within " + Text.duration(timeout)));
    }

    /** The next update must show exactly this. */
    Update expectNext(Watcher watcher, Endpoint... expected) throws InterruptedException {
        Update update = next(watcher);
        await(Duration.ZERO, "the watcher", update::endpoints, List.of(expected));
        return update;
    }

    void expectExpired(Lease lease) {
        expectThrows(LeaseExpiredException.class, "renewing it", () -> registrar.renew(lease));
    }

    static void expectThrows(Class<? extends RuntimeException> type, String what, Runnable call) {
        try {
            call.run();
        } catch (RuntimeException e) {
            expect(type.isInstance(e), what + " throws " + e + " where " + type.getSimpleName() + " is due");
            return;
        }
        throw new AssertionError(what + " succeeds where " + type.getSimpleName() + " is due");
    }

    static void expect(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }

    private static String show(List<Endpoint> endpoints) {
        return endpoints.stream()
                .map(endpoint -> endpoint + " (weight " + endpoint.weight() + ", "
                        + Text.quote(endpoint.metadata().toString()) + ")")
                .toList()
                .toString();
    }

    /** Leaves the service empty for the next behaviour. */
    void cleanUp() throws InterruptedException {
        leases.forEach(registrar::deregister);
        leases.clear();
        awaitListed();
    }

    /** Removes what a failed behaviour left, as far as the backend allows. */
    @Override
    public void close() {
        leases.forEach(registrar::deregister);
    }
}
