package dev.muster.discovery.testkit;

import static dev.muster.discovery.Hold.Status.LISTED;
import static dev.muster.discovery.Hold.Status.LOST;
import static dev.muster.discovery.Hold.Status.NOT_READY;
import static dev.muster.discovery.Hold.Status.SUPERSEDED;
import static dev.muster.discovery.testkit.ScenarioContext.A;
import static dev.muster.discovery.testkit.ScenarioContext.LONG_TTL;
import static dev.muster.discovery.testkit.ScenarioContext.TTL;
import static dev.muster.discovery.testkit.ScenarioContext.await;
import static dev.muster.discovery.testkit.ScenarioContext.expectEqual;
import static dev.muster.discovery.testkit.ScenarioContext.stays;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** What goes wrong between a holder and its registry. */
final class HoldingScenarios {
    private HoldingScenarios() {}

    static List<Scenario> all() {
        return List.of(
                new Scenario(
                        "a re-registration that is delayed past the close leaves nothing, or says so",
                        HoldingScenarios::delayedPastClose),
                new Scenario(
                        "one renewal period after each empty restart the endpoint is back",
                        HoldingScenarios::emptyRestarts),
                new Scenario(
                        "a lease that is revoked or lapses is regained, though the error callback throws",
                        HoldingScenarios::regained),
                new Scenario(
                        "a black-holed renewal is retried inside the lease, though the common pool is saturated",
                        HoldingScenarios::blackHoledRenewal),
                new Scenario(
                        "a successor survives its predecessor, and the two do not fight", HoldingScenarios::succession),
                new Scenario("an update is one change, and a later registration carries it", HoldingScenarios::update),
                new Scenario(
                        "a failing or hanging check unlists, and a passing one lists again",
                        HoldingScenarios::readiness));
    }

    private static void delayedPastClose(ScenarioContext stage) throws Exception {
        Rig.Route route = stage.closing(stage.rig.route());
        Hold hold = stage.holdA(route.registry()).start();
        Rig.Delay registration = route.delayNext(A.host());
        stage.revoke();
        registration.awaitCaught();

        Withdrawal.Outcome outcome = hold.withdraw().outcome();
        registration.release();

        if (outcome == Withdrawal.Outcome.UNKNOWN) {
            Deadline arrived = Deadline.after(Duration.ofSeconds(1));
            await(
                    "an entry of unknown outcome to lapse",
                    () -> arrived.hasPassed() && stage.listed().isEmpty());
        }
        stays(
                Duration.ofSeconds(1),
                "the endpoint is listed after a close that was " + outcome,
                () -> stage.listed().isEmpty());
    }

    private static void emptyRestarts(ScenarioContext stage) throws Exception {
        stage.closing(stage.holdA(stage.connect())
                .ttl(LONG_TTL)
                .clock(stage.nanos::get)
                .start());
        for (int restart = 1; restart <= 3; restart++) {
            stage.restartEmpty();
            expectEqual("the erased service", stage.listed(), List.of());

            stage.pass(Lease.renewAfter(LONG_TTL));

            int changes = 1 + 2 * restart;
            stage.withinASecond("the Hold to return", () -> stage.statuses.size() == changes);
            stage.awaitListed(A);
        }
    }

    private static void regained(ScenarioContext stage) throws Exception {
        Duration ttl = Duration.ofSeconds(2);
        stage.closing(stage.holdA(stage.connect())
                .ttl(ttl)
                .clock(stage.nanos::get)
                .onError(failure -> {
                    throw new AssertionError("thrown on purpose");
                })
                .start());

        stage.revoke();
        stage.pass(ttl);
        await("the revoked lease to be regained", () -> stage.statuses.size() == 3);
        // With its clock standing still, the holder is as good as paused.
        stage.awaitListed();
        stage.pass(ttl.multipliedBy(2));
        await("the lapsed lease to be regained", () -> stage.statuses.size() == 5);

        expectEqual("the Hold's history", stage.statuses, List.of(LISTED, LOST, LISTED, LOST, LISTED));
        stage.awaitListed(A);
    }

    private static void blackHoledRenewal(ScenarioContext stage) throws Exception {
        CountDownLatch over = new CountDownLatch(1);
        stage.closing((AutoCloseable) over::countDown);
        for (int i = 0; i < ForkJoinPool.getCommonPoolParallelism() + 2; i++) {
            var unused = ForkJoinPool.commonPool().submit(() -> over.await(5, TimeUnit.MINUTES));
        }
        Rig.Route route = stage.closing(stage.rig.route());
        Duration ttl = Duration.ofSeconds(6);
        stage.closing(stage.holdA(route.registry()).ttl(ttl).start());
        List<List<Endpoint>> seen = stage.watch();

        route.blackHole();

        stays(ttl.plusSeconds(2), "a watcher saw a change", () -> seen.equals(List.of(List.of(A))));
        expectEqual("the Hold's history", stage.statuses, List.of(LISTED));
    }

    private static void succession(ScenarioContext stage) throws Exception {
        Endpoint moved = Endpoint.parse("192.0.2.2:80").withId(A.id());
        Endpoint restarted = moved.withMetadata("run", "2");
        Hold old = stage.closing(stage.holdA(stage.connect()).start());
        stage.observer.register(stage.service + "-other", A, LONG_TTL);
        List<List<Endpoint>> seen = stage.watch();

        // Its clock stands still, so once it is listed it is as good as killed.
        stage.closing(stage.hold(stage.connect(), moved)
                .ttl(LONG_TTL)
                .clock(stage.nanos::get)
                .start());
        await("the old Hold to give way", () -> old.status() == SUPERSEDED);
        stays(TTL.dividedBy(2), "the old Hold fought back", () -> old.status() == SUPERSEDED);
        old.close();
        expectEqual("the service", stage.listed(), List.of(moved));
        stage.closing(stage.hold(stage.connect(), restarted).start());

        await("the restart to show", () -> seen.size() >= 3);
        expectEqual("what a watcher saw", seen, List.of(List.of(A), List.of(moved), List.of(restarted)));
        expectEqual(
                "the other service",
                stage.observer.resolve(stage.service + "-other").endpoints(),
                List.of(A));
    }

    private static void update(ScenarioContext stage) throws Exception {
        Hold hold = stage.closing(stage.holdA(stage.connect()).start());
        List<List<Endpoint>> seen = stage.watch();
        Endpoint updated = A.withWeight(5).withMetadata("version", "2");

        hold.update(updated);

        await("the update to show", () -> seen.size() > 1);
        stays(
                Duration.ofMillis(300),
                "a watcher saw more than one change",
                () -> seen.equals(List.of(List.of(A), List.of(updated))));
        stage.revoke();
        await("the Hold to return", () -> stage.statuses.size() == 3);
        stage.awaitListed(updated);
    }

    private static void readiness(ScenarioContext stage) throws Exception {
        CountDownLatch over = new CountDownLatch(1);
        stage.closing((AutoCloseable) over::countDown);
        Duration ttl = Duration.ofSeconds(9);
        AtomicReference<Callable<Boolean>> check = new AtomicReference<>(() -> true);
        Hold hold = stage.closing(stage.holdA(stage.connect())
                .ttl(ttl)
                .readyWhen(() -> requireNonNull(check.get()).call())
                .clock(stage.nanos::get)
                .start());
        Callable<Boolean> throwing = () -> {
            throw new IOException("thrown on purpose");
        };
        for (Callable<Boolean> failure :
                List.<Callable<Boolean>>of(() -> false, throwing, () -> over.await(5, TimeUnit.MINUTES))) {
            for (boolean ready : List.of(false, true)) {
                check.set(ready ? () -> true : failure);
                stays(
                        Duration.ofMillis(100),
                        "the list changed with no check",
                        () -> stage.listed().isEmpty() == ready);

                // A third of a period passes, and a hanging check then has half a period of real time.
                stage.pass(Lease.renewAfter(ttl).dividedBy(3));

                await(
                        "the list to follow the check",
                        () -> stage.listed().isEmpty() != ready && hold.status() == (ready ? LISTED : NOT_READY));
            }
        }
    }
}
