package dev.muster.tests.scenarios;

import org.junit.jupiter.api.Tag;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Update;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.support.HubFixture;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What users of other registries report going wrong between a caller and its registry. */
class FollowingTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:80");
    private static final Duration TTL = Duration.ofMinutes(5);

    @Test
    void noViewShrinksToTheFirstHoldersThatReturnToAnEmptyRegistry() throws Exception {
        startEmpty();
        AtomicLong holdersTime = new AtomicLong();
        HubClient holders = client();
        for (int i = 0; i < 199; i++) {
            closing(Hold.builder(holders, "s", A.withId("h" + i))
                    .ttl(TTL)
                    .clock(holdersTime::get)
                    .onError(failure -> {})
                    .start());
        }
        holders.register("s", A.withId("dead"), TTL);
        AtomicInteger smallest = new AtomicInteger(200);
        List<View> views = new ArrayList<>();
        for (int i = 0; i < 50; i++) {
            views.add(closing(View.builder(client(), "s")
                            .clock(nanos::get)
                            .onError(failure -> {})
                            .onChange(view ->
                                    smallest.accumulateAndGet(view.endpoints().size(), Math::min))
                            .follow())
                    .awaitLoaded(PATIENCE));
        }
        Update before = views.getFirst().current();

        hub.close();
        startEmpty();
        await().until(() ->
                views.stream().noneMatch(view -> view.current().generation().equals(before.generation())));
        holdersTime.addAndGet(Lease.renewAfter(TTL).toNanos());
        withinASecondOf(holdersTime, () -> listedIds("s").size() == 199);
        // A change that follows the last return shows that each View has caught up.
        holders.register("s", A.withId("new"), TTL);
        await().until(() -> views.stream().allMatch(view -> view.endpoints().size() == 201));
        assertThat(views).allMatch(view -> view.status() == View.Status.STALE && view.revision() > before.revision());
        assertThat(smallest).hasValue(200);

        pass(Duration.ofSeconds(30));
        await().until(() -> views.stream().allMatch(view -> view.status() == View.Status.CURRENT));
        assertThat(views)
                .allSatisfy(view -> assertThat(view.endpoints()).hasSize(200).doesNotContain(A.withId("dead")));
    }

    @Test
    void whileTheRegistryIsDownOldViewsWorkNewOnesLoadAndAHolderCanWait() throws Exception {
        start();
        client().register("s", A, TTL);
        View old = closing(View.follow(client(), "s")).awaitLoaded(PATIENCE);
        AtomicBoolean done = new AtomicBoolean();
        closing(() -> done.set(true));
        Future<Boolean> load = async(() -> {
            while (!done.get()) {
                old.pick().close();
                LockSupport.parkNanos(100_000);
            }
            return true;
        });

        hub.close();
        await().until(() -> old.status() == View.Status.STALE);
        View fresh = closing(View.follow(client(), "s"));
        assertThatThrownBy(() -> Hold.of(client(), "s", A.withId("late"))).hasMessageContaining("cannot connect");
        Hold patient = closing(
                Hold.builder(client(), "s", A.withId("late")).waitForRegistry().start());
        stays(() -> fresh.status() == View.Status.LOADING && patient.status() == Hold.Status.LOST);
        assertThatThrownBy(() -> fresh.awaitLoaded(Duration.ZERO)).hasMessageContaining("cannot connect");

        restartWithRecords();
        await().until(() -> Stream.of(old, fresh)
                .allMatch(view ->
                        view.status() == View.Status.CURRENT && view.endpoints().size() == 2));
        done.set(true);
        assertThat(load.get()).isTrue();
    }

    @Test
    void aBlackHoledWatchTurnsStaleAndThenCurrent() throws Exception {
        set("keep_alive_ms", 500);
        start();
        HubClient provider = client();
        Lease removed = provider.register("s", A, TTL);
        Proxies proxies = proxies();
        List<View.Status> statuses = new CopyOnWriteArrayList<>();
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        View view = closing(View.builder(client(proxies), "s")
                .onChange(changed -> statuses.add(changed.status()))
                .onError(errors::add)
                .follow());
        view.awaitLoaded(PATIENCE);

        proxies.open().blackHoleOpenConnections();
        provider.deregister(removed);

        await().until(() -> statuses.size() == 3);
        assertThat(statuses).containsExactly(View.Status.CURRENT, View.Status.STALE, View.Status.CURRENT);
        assertThat(view.endpoints()).isEmpty();
        assertThat(errors)
                .singleElement()
                .extracting(Throwable::getMessage)
                .asString()
                .endsWith("silent for 1125ms");
    }

    @Test
    @Tag("long")
void noTimeoutCutsAHealthyStream() throws Exception {
        set("keep_alive_ms", 500);
        start();
        HubClient impatient =
                closing(HubClient.builder(uri()).timeout(Duration.ofSeconds(2)).connect());
        AtomicInteger changes = new AtomicInteger();
        closing(View.builder(impatient, "s")
                .onChange(view -> changes.incrementAndGet())
                .follow());
        await().until(() -> changes.get() == 1);
        stays(Duration.ofSeconds(6), () -> changes.get() == 1);
    }
}
