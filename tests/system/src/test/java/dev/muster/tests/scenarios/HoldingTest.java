package dev.muster.tests.scenarios;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.testkit.Gate;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.support.HubFixture;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What users of other registries report going wrong between a holder and its registry. */
class HoldingTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:80").withId("a");
    private static final Duration TTL = Duration.ofMillis(2400);
    private static final String REGISTRATION = "POST /v1/services/s/endpoints";

    private final List<Hold.Status> statuses = new CopyOnWriteArrayList<>();
    private final List<List<Endpoint>> seen = new CopyOnWriteArrayList<>();

    private Hold.Builder hold(Registrar registrar) {
        return Hold.builder(registrar, "s", A)
                .ttl(TTL)
                .withdrawalDelay(Duration.ZERO)
                .onStatus(statuses::add);
    }

    private void watch() throws InterruptedException {
        closing(View.builder(client(), "s")
                        .onChange(view -> seen.add(view.endpoints()))
                        .follow())
                .awaitLoaded(PATIENCE);
    }

    private void expireAll() {
        store.list().forEach(entry -> store.expire(entry.instanceId()));
    }

    @Test
    void aReRegistrationThatIsDelayedPastTheCloseLeavesNothing() throws Exception {
        start();
        Proxies proxies = proxies();
        Hold hold = hold(client(proxies)).start();
        FaultProxy.Trap delayed = proxies.control().trap(REGISTRATION, FaultProxy.Fault.HOLD);
        expireAll();
        delayed.awaitSprung();

        assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        delayed.release();
        stays(Duration.ofSeconds(1), () -> store.size() == 0);
    }

    @Test
    void aReRegistrationOfUnknownOutcomeIsReportedAndLastsOneTtl() throws Exception {
        start();
        Proxies proxies = proxies();
        Hold hold =
                hold(client(proxies)).withdrawalTimeout(Duration.ofMillis(300)).start();
        FaultProxy.Trap delayed = proxies.control().trap(REGISTRATION, FaultProxy.Fault.HOLD);
        IntStream.range(0, 4).forEach(i -> proxies.control().trap(REGISTRATION, FaultProxy.Fault.BLACK_HOLE));
        expireAll();
        delayed.awaitSprung();

        assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.UNKNOWN);
        delayed.release();
        await().until(() -> store.size() == 1);
        pass(TTL);
        await().until(() -> store.size() == 0);
        stays(Duration.ofSeconds(1), () -> store.size() == 0);
    }

    @Test
    void oneRenewalPeriodAfterEachEmptyRestartTheEndpointIsBack() {
        startEmpty();
        Duration ttl = Duration.ofMinutes(1);
        Hold hold = closing(hold(client()).ttl(ttl).clock(nanos::get).start());
        for (int restart = 1; restart <= 3; restart++) {
            hub.close();
            startEmpty();
            assertThat(listedIds("s")).isEmpty();
            pass(Lease.renewAfter(ttl));
            int changes = 1 + 2 * restart;
            withinASecondOf(nanos, () -> statuses.size() == changes && hold.status() == Hold.Status.LISTED);
            assertThat(listedIds("s")).containsExactly("a");
        }
    }

    @Test
    void aRevokedLeaseIsRegainedThoughTheErrorCallbackThrows() {
        start();
        closing(hold(client())
                .onError(failure -> {
                    throw new AssertionError("thrown on purpose");
                })
                .start());
        for (int round = 1; round <= 2; round++) {
            expireAll();
            int changes = 1 + 2 * round;
            await().until(() -> statuses.size() == changes);
            assertThat(statuses).endsWith(Hold.Status.LOST, Hold.Status.LISTED);
            assertThat(listedIds("s")).containsExactly("a");
        }
    }

    @Test
    void aBlackHoledRenewalIsRetriedInsideTheLeaseThoughTheCommonPoolIsSaturated() throws Exception {
        startEmpty();
        Proxies proxies = proxies();
        Gate saturation = closing(new Gate());
        for (int i = 0; i < ForkJoinPool.getCommonPoolParallelism() + 2; i++) {
            ForkJoinPool.commonPool().execute(saturation::pass);
        }
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        closing(hold(client(proxies)).onError(errors::add).start());
        watch();
        proxies.control().trap("/heartbeat", FaultProxy.Fault.BLACK_HOLE).awaitSprung();

        stays(TTL.plusSeconds(1), () -> seen.equals(List.of(List.of(A))));
        assertThat(errors.getFirst()).hasMessageContaining("did not answer a renewal");
        assertThat(statuses).containsExactly(Hold.Status.LISTED);
    }

    @Test
    void aSuccessorSurvivesItsPredecessorAndTheTwoDoNotFight() throws Exception {
        start();
        Hold old = hold(client()).start();
        closing(Hold.of(client(), "other", A));
        Endpoint moved = Endpoint.parse("10.0.0.2:80").withId("a");
        watch();
        Hold successor = closing(Hold.builder(client(), "s", moved).ttl(TTL).start());
        await().until(() -> old.status() == Hold.Status.SUPERSEDED);
        stays(TTL, () -> successor.status() == Hold.Status.LISTED && old.status() == Hold.Status.SUPERSEDED);

        old.close();
        assertThat(seen).containsExactly(List.of(A), List.of(moved));
        assertThat(client().resolve("s").endpoints()).containsExactly(moved);
        assertThat(listedIds("other")).containsExactly("a");
    }

    @Test
    void aSupersededHoldReturnsOnceTheIdIsFree() {
        start();
        Hold old = closing(hold(client()).start());
        Hold successor = Hold.of(client(), "s", A.withWeight(1));
        await().until(() -> old.status() == Hold.Status.SUPERSEDED);
        successor.close();
        await().until(() -> old.status() == Hold.Status.LISTED);
        assertThat(client().resolve("s").endpoints()).containsExactly(A);
    }

    @Test
    void anUpdateIsOneChangeAndALaterRegistrationCarriesIt() throws Exception {
        start();
        Hold hold = closing(hold(client()).start());
        watch();
        Endpoint updated = A.withWeight(5).withMetadata("version", "2");
        hold.update(updated);
        await().until(() -> seen.size() == 2);
        stays(() -> seen.equals(List.of(List.of(A), List.of(updated))));

        expireAll();
        await().until(() -> statuses.size() == 3);
        assertThat(client().resolve("s").endpoints()).containsExactly(updated);
    }

    @Test
    void aFailingOrHangingCheckUnlistsAndAPassingOneListsAgain() {
        start();
        Gate hang = closing(new Gate());
        AtomicReference<Callable<Boolean>> check = new AtomicReference<>(() -> true);
        Hold hold = closing(hold(client())
                .readyWhen(() -> check.get().call())
                .clock(nanos::get)
                .start());
        List<Callable<Boolean>> failures =
                List.of(() -> false, () -> Files.readString(Path.of("absent")).isEmpty(), () -> {
                    hang.pass();
                    return true;
                });
        for (Callable<Boolean> failure : failures) {
            for (boolean ready : List.of(false, true)) {
                check.set(ready ? () -> true : failure);
                // A third of a period passes, and a hanging check then has half a period of real time.
                stays(Duration.ofMillis(100), () -> listedIds("s").isEmpty() == ready);
                pass(Lease.renewAfter(TTL).dividedBy(3));
                await().until(() -> listedIds("s").isEmpty() != ready);
                await().until(() -> hold.status() == (ready ? Hold.Status.LISTED : Hold.Status.NOT_READY));
            }
        }
    }
}
