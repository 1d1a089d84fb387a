package dev.muster.discovery.testkit;

import static dev.muster.discovery.testkit.BehaviourContext.LONG_TTL;
import static dev.muster.discovery.testkit.BehaviourContext.expect;
import static dev.muster.discovery.testkit.BehaviourContext.expectThrows;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.LeaseExpiredException;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The contract's promises, each with a script that tries it. The addresses are data, and are never dialled. */
final class Behaviours {
    private static final Endpoint A = Endpoint.parse("192.0.2.1:7001").withId("a");
    private static final Endpoint MOVED_A = Endpoint.parse("192.0.2.9:7009").withId("a");
    private static final Endpoint B = Endpoint.parse("192.0.2.2:7002").withId("b");
    private static final Duration SHORT_TTL = Duration.ofSeconds(1);

    interface Script {
        void run(BehaviourContext trial) throws InterruptedException;
    }

    record Behaviour(String name, Script script) {}

    private Behaviours() {}

    static List<Behaviour> all(boolean expiry) {
        List<Behaviour> all = new ArrayList<>(List.of(
                new Behaviour("an unknown service has no endpoints", BehaviourContext::awaitListed),
                new Behaviour("deregistering removes that endpoint alone", Behaviours::removal),
                new Behaviour("an endpoint comes back exactly as it was registered", Behaviours::roundTrip),
                new Behaviour("service names are whole and case-sensitive", Behaviours::namesAreExact),
                new Behaviour("a spent lease is expired, and harmless to deregister", Behaviours::spentLease),
                new Behaviour("a replaced lease is expired, and cannot remove its successor", Behaviours::succession),
                new Behaviour("register-if-absent takes only a free id", Behaviours::ifAbsent),
                new Behaviour("a watcher starts with the service as it stands", Behaviours::watcherStart),
                new Behaviour("a watcher sees arrivals, departures and the empty service", Behaviours::watcherChanges),
                new Behaviour("a watcher waits for a change", Behaviours::watcherWaits),
                new Behaviour("revisions rise with each change", Behaviours::revisions),
                new Behaviour("registering an id again is one change", Behaviours::replacement),
                new Behaviour("an update is one change, and needs a live lease", Behaviours::update),
                new Behaviour("a closed watcher gives no more", Behaviours::watcherClose),
                new Behaviour("withdrawing removes the endpoint", Behaviours::withdrawal),
                new Behaviour("bad names, addresses and TTLs are refused", Behaviours::rules),
                new Behaviour("a View follows a Hold", Behaviours::holdAndView)));
        if (expiry) {
            all.add(new Behaviour("a lease left alone lapses", Behaviours::lapse));
            all.add(new Behaviour("a renewed lease outlives its TTL", Behaviours::renewal));
        }
        return all;
    }

    private static void removal(BehaviourContext trial) throws InterruptedException {
        trial.register(B);
        Lease lease = trial.register(A);
        trial.awaitListed(A, B);
        trial.registrar.deregister(lease);
        trial.awaitListed(B);
    }

    private static void roundTrip(BehaviourContext trial) throws InterruptedException {
        Endpoint awkward = Endpoint.parse("[2001:db8::1]:65535")
                .withId("x/y {\"z\"} é?")
                .withWeight(0)
                .withMetadata(Map.of(
                        "a.b",
                        "dot",
                        "a_b",
                        "bar",
                        "app.kubernetes.io/name",
                        "né 世界 🌍",
                        "consul-x",
                        "",
                        "long",
                        "v".repeat(600),
                        "lines",
                        "1\n2"));
        Endpoint named = Endpoint.parse("host.example:1").withWeight(65_535);
        Lease lease = trial.register(awkward);
        trial.register(named);
        expect(lease.service().equals(trial.service) && lease.endpoint().equals(awkward), "the lease is " + lease);
        expect(lease.ttl().compareTo(LONG_TTL) >= 0, "the lease is shorter than was asked for");
        trial.awaitListed(named, awkward);
    }

    private static void namesAreExact(BehaviourContext trial) throws InterruptedException {
        trial.register(A);
        trial.awaitListed(A);
        for (String other : List.of(
                trial.service.toUpperCase(Locale.ROOT), trial.service.substring(0, trial.service.length() - 1))) {
            expect(
                    trial.discovery.resolve(other).endpoints().isEmpty(),
                    other + " lists an endpoint of " + trial.service);
        }
    }

    private static void spentLease(BehaviourContext trial) throws InterruptedException {
        Lease lease = trial.register(A);
        trial.registrar.renew(lease);
        trial.registrar.deregister(lease);
        trial.awaitListed();
        trial.expectExpired(lease);
        trial.registrar.deregister(lease);
        trial.expectStillListed(trial.moment());
    }

    private static void succession(BehaviourContext trial) throws InterruptedException {
        // The successor has the same address and values, so only the lease's token tells the two apart.
        Lease old = trial.register(A);
        Lease successor = trial.register(A);
        trial.awaitListed(A);
        trial.expectExpired(old);
        trial.registrar.deregister(old);
        trial.registrar.withdraw(old, trial.moment());
        trial.expectStillListed(trial.moment(), A);
        trial.registrar.renew(successor);
    }

    private static void ifAbsent(BehaviourContext trial) throws InterruptedException {
        Optional<Lease> first =
                trial.registrar.registerIfAbsent(trial.service, A, LONG_TTL).map(trial::track);
        expect(first.isPresent(), "a free id was refused");
        trial.awaitListed(A);
        Optional<Lease> second = trial.registrar
                .registerIfAbsent(trial.service, MOVED_A, LONG_TTL)
                .map(trial::track);
        expect(second.isEmpty(), "a taken id was granted");
        trial.expectStillListed(trial.moment(), A);
        trial.registrar.renew(first.orElseThrow());
    }

    /** A watcher that has read its first update, of a service that holds only A. */
    private static void watchingA(BehaviourContext trial, WatchScript script) throws InterruptedException {
        Lease lease = trial.register(A);
        trial.awaitListed(A);
        try (Watcher watcher = trial.discovery.watch(trial.service)) {
            script.run(lease, watcher, trial.expectNext(watcher, A));
        }
    }

    private interface WatchScript {
        void run(Lease lease, Watcher watcher, Update first) throws InterruptedException;
    }

    private static void watcherStart(BehaviourContext trial) throws InterruptedException {
        try (Watcher watcher = trial.discovery.watch(trial.service)) {
            trial.expectNext(watcher);
        }
        watchingA(trial, (lease, watcher, first) -> expect(watcher.staleness().isEmpty(), "a fresh watcher is stale"));
    }

    private static void watcherChanges(BehaviourContext trial) throws InterruptedException {
        watchingA(trial, (lease, watcher, first) -> {
            Lease second = trial.register(B);
            trial.expectNext(watcher, A, B);
            trial.registrar.deregister(lease);
            trial.expectNext(watcher, B);
            trial.registrar.deregister(second);
            trial.expectNext(watcher);
        });
    }

    private static void watcherWaits(BehaviourContext trial) throws InterruptedException {
        watchingA(trial, (lease, watcher, first) -> {
            trial.registrar.renew(lease);
            expect(watcher.next(trial.moment()).isEmpty(), "a renewal gave an update, though nothing changed");
        });
    }

    private static void revisions(BehaviourContext trial) throws InterruptedException {
        watchingA(trial, (lease, watcher, first) -> {
            trial.registrar.deregister(lease);
            Update emptied = trial.next(watcher);
            trial.register(B);
            Update refilled = trial.next(watcher);
            expect(
                    first.revision() < emptied.revision() && emptied.revision() < refilled.revision(),
                    "the revisions were " + List.of(first.revision(), emptied.revision(), refilled.revision()));
            expect(
                    first.generation().equals(refilled.generation()),
                    "the generation changed, though no state was lost");
        });
    }

    private static void replacement(BehaviourContext trial) throws InterruptedException {
        watchingA(
                trial,
                (lease, watcher, first) -> expectOneChange(trial, watcher, MOVED_A, () -> trial.register(MOVED_A)));
    }

    private static void update(BehaviourContext trial) throws InterruptedException {
        Endpoint heavier = A.withWeight(7).withMetadata("zone", "b");
        watchingA(trial, (lease, watcher, first) -> {
            Lease updated =
                    expectOneChange(trial, watcher, heavier, () -> trial.track(trial.registrar.update(lease, heavier)));
            trial.registrar.renew(updated);
            trial.registrar.deregister(updated);
            trial.awaitListed();
            expectThrows(
                    LeaseExpiredException.class,
                    "updating a spent lease",
                    () -> trial.track(trial.registrar.update(updated, A)));
        });
    }

    /** The watcher is read while the write runs, or a removal followed by an addition could pass as one change. */
    private static Lease expectOneChange(BehaviourContext trial, Watcher watcher, Endpoint after, Supplier<Lease> write)
            throws InterruptedException {
        CompletableFuture<Lease> written =
                CompletableFuture.supplyAsync(write, task -> Tasks.start("muster-check", task));
        Update update;
        try {
            update = trial.expectNext(watcher, after);
        } finally {
            written.join();
        }
        expect(!update.departed().contains(after.id()), "the endpoint left before it came back");
        return written.join();
    }

    private static void watcherClose(BehaviourContext trial) throws InterruptedException {
        watchingA(trial, (lease, watcher, first) -> {
            watcher.close();
            try {
                watcher.next(trial.moment());
            } catch (RegistryException closed) {
                return;
            }
            throw new AssertionError("next returns where RegistryException is due");
        });
    }

    private static void withdrawal(BehaviourContext trial) throws InterruptedException {
        Lease lease = trial.register(A);
        trial.awaitListed(A);
        Withdrawal result = trial.registrar.withdraw(lease, trial.settle);
        expect(result.waitingFor().isEmpty(), "with no watcher open, the withdrawal " + result);
        trial.awaitListed();
        trial.expectExpired(lease);
    }

    private static void rules(BehaviourContext trial) {
        for (String name : List.of("", "..", trial.service + "/x", trial.service + "x".repeat(128))) {
            String what = "the service name " + Text.quote(name);
            expectThrows(
                    MalformedException.class, what, () -> trial.track(trial.registrar.register(name, A, LONG_TTL)));
            expectThrows(MalformedException.class, what, () -> trial.discovery.resolve(name));
            expectThrows(
                    MalformedException.class,
                    what,
                    () -> trial.discovery.watch(name).close());
        }
        expectThrows(
                MalformedException.class,
                "a TTL of 0",
                () -> trial.track(trial.registrar.register(trial.service, A, Duration.ZERO)));
        for (Endpoint bad :
                List.of(Endpoint.parse("0.0.0.0:80"), Endpoint.parse("192.0.2.1:0"), A.withMetadata("muster.x", ""))) {
            expectThrows(MalformedException.class, "registering " + bad.toJson(), () -> trial.register(bad));
        }
    }

    private static void holdAndView(BehaviourContext trial) throws InterruptedException {
        try (View view = View.follow(trial.discovery, trial.service).awaitLoaded(trial.settle)) {
            try (Hold hold = Hold.builder(trial.registrar, trial.service, A)
                    .withdrawalDelay(Duration.ZERO)
                    .start()) {
                trial.await(trial.settle, "the View", view::endpoints, List.of(A));
                hold.update(A.withWeight(1));
                trial.await(trial.settle, "the View", view::endpoints, List.of(A.withWeight(1)));
            }
            trial.await(trial.settle, "the View", view::endpoints, List.of());
        }
    }

    private static void lapse(BehaviourContext trial) throws InterruptedException {
        try (Watcher watcher = trial.discovery.watch(trial.service)) {
            trial.expectNext(watcher);
            Lease lease = trial.track(trial.registrar.register(trial.service, A, SHORT_TTL));
            Update update = trial.next(watcher);
            if (!update.endpoints().isEmpty()) {
                update = trial.next(watcher, lease.ttl().plus(trial.settle));
            }
            expect(update.endpoints().isEmpty(), "the watcher still lists it");
            trial.awaitListed();
            trial.expectExpired(lease);
        }
    }

    private static void renewal(BehaviourContext trial) throws InterruptedException {
        Lease lease = trial.track(trial.registrar.register(
                trial.service, A, SHORT_TTL.multipliedBy(3).dividedBy(2)));
        for (int i = 0; i < 12; i++) {
            Thread.sleep(lease.ttl().dividedBy(8).toMillis());
            trial.registrar.renew(lease);
        }
        trial.awaitListed(A);
    }
}
