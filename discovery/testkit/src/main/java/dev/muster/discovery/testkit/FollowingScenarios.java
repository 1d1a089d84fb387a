package dev.muster.discovery.testkit;

import static dev.muster.discovery.View.Status.CURRENT;
import static dev.muster.discovery.View.Status.LOADING;
import static dev.muster.discovery.View.Status.STALE;
import static dev.muster.discovery.testkit.BehaviourContext.expect;
import static dev.muster.discovery.testkit.ScenarioContext.A;
import static dev.muster.discovery.testkit.ScenarioContext.LONG_TTL;
import static dev.muster.discovery.testkit.ScenarioContext.PATIENCE;
import static dev.muster.discovery.testkit.ScenarioContext.await;
import static dev.muster.discovery.testkit.ScenarioContext.expectEqual;
import static dev.muster.discovery.testkit.ScenarioContext.stays;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Registry;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

/** What goes wrong between a caller and its registry. */
final class FollowingScenarios {
    private static final int HOLDERS = 200;
    private static final int VIEWS = 50;

    private FollowingScenarios() {}

    static List<Scenario> all() {
        return List.of(
                new Scenario(
                        "no View shrinks to the first holders that return to an empty registry",
                        FollowingScenarios::emptyRestart),
                new Scenario(
                        "while the registry is down old Views work, new ones are loading, and a holder can wait",
                        FollowingScenarios::outage),
                new Scenario(
                        "a healthy watch is never cut, and a black-holed one turns stale and then current",
                        FollowingScenarios::blackHoledWatch));
    }

    private static void emptyRestart(ScenarioContext stage) throws Exception {
        Registry holders = stage.connect();
        for (int i = 1; i < HOLDERS; i++) {
            stage.closing(stage.hold(holders, A.withId("h" + i))
                    .ttl(LONG_TTL)
                    .clock(stage.nanos::get)
                    .start());
        }
        holders.register(stage.service, A.withId("dead"), LONG_TTL);
        AtomicLong viewsNanos = new AtomicLong();
        AtomicInteger smallest = new AtomicInteger(HOLDERS);
        List<View> views = new ArrayList<>();
        for (int i = 0; i < VIEWS; i++) {
            views.add(stage.closing(stage.view(stage.connect())
                            .clock(viewsNanos::get)
                            .onChange(view ->
                                    smallest.accumulateAndGet(view.endpoints().size(), Math::min))
                            .follow())
                    .awaitLoaded(PATIENCE));
        }
        Update before = views.get(0).current();

        stage.restartEmpty();
        await(
                "the Views to notice",
                () -> views.stream()
                        .noneMatch(view -> view.current().generation().equals(before.generation())));
        stage.pass(Lease.renewAfter(LONG_TTL));
        for (int due : List.of(HOLDERS / 4, HOLDERS / 2, HOLDERS * 3 / 4, HOLDERS - 1)) {
            await(due + " holders to return", () -> {
                // The crowd may make a request time out, and its retry is due by this clock.
                stage.pass(Duration.ofMillis(100));
                return stage.listed().size() >= due;
            });
        }
        // A change that follows the last return shows that each View has caught up.
        holders.register(stage.service, A.withId("new"), LONG_TTL);
        await(
                "the Views to catch up",
                () -> views.stream().allMatch(view -> view.endpoints().size() == HOLDERS + 1));

        expectEqual("the smallest list", smallest.get(), HOLDERS);
        expect(
                views.stream().allMatch(view -> view.status() == STALE && view.revision() > before.revision()),
                "a View in its grace is not stale, or its revision fell");
        viewsNanos.addAndGet(SECONDS.toNanos(30));
        await(
                "the dead holder to go",
                () -> views.stream()
                        .allMatch(view ->
                                view.status() == CURRENT && view.endpoints().size() == HOLDERS));
    }

    private static void outage(ScenarioContext stage) throws Exception {
        stage.closing(stage.holdA(stage.connect()).start());
        View old = stage.closing(stage.view(stage.connect()).follow()).awaitLoaded(PATIENCE);
        Callable<Boolean> picks = () -> {
            try (Pick pick = old.pick()) {
                return true;
            }
        };

        stage.stop();

        await("the View to turn stale", () -> picks.call() && old.status() == STALE);
        View fresh = stage.closing(stage.view(stage.connect()).follow());
        Endpoint late = A.withId("late");
        BehaviourContext.expectThrows(
                RegistryException.class,
                "a Hold that does not wait",
                () -> stage.closing(stage.hold(stage.connect(), late).start()));
        Hold patient = stage.closing(
                stage.hold(stage.connect(), late).waitForRegistry().start());
        stays(
                Duration.ofMillis(500),
                "a newcomer was told something",
                () -> picks.call() && fresh.status() == LOADING && patient.status() == Hold.Status.LOST);
        stage.start();
        await(
                "all to be current",
                () -> picks.call()
                        && Stream.of(old, fresh)
                                .allMatch(view -> view.status() == CURRENT
                                        && view.endpoints().equals(List.of(A, late))));
    }

    private static void blackHoledWatch(ScenarioContext stage) throws Exception {
        Lease removed = stage.observer.register(stage.service, A, LONG_TTL);
        Rig.Route route = stage.closing(stage.rig.route());
        List<View.Status> statuses = new CopyOnWriteArrayList<>();
        View view = stage.closing(stage.view(route.registry())
                .onChange(changed -> statuses.add(changed.status()))
                .follow());
        await("the View to load", () -> !statuses.isEmpty());
        stays(Duration.ofSeconds(4), "a healthy watch was cut", () -> statuses.size() == 1);

        route.blackHole();
        stage.observer.deregister(removed);

        await("the View to recover", () -> statuses.size() >= 3);
        expectEqual("the View's history", statuses, List.of(CURRENT, STALE, CURRENT));
        expectEqual("its list", view.endpoints(), List.of());
    }
}
