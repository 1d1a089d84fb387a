package dev.muster.tests.scenarios;

import static dev.muster.discovery.Withdrawal.Outcome.CONFIRMED;
import static dev.muster.discovery.Withdrawal.Outcome.TIMED_OUT;
import static dev.muster.discovery.Withdrawal.Outcome.UNCONFIRMED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.server.HubConfig;
import dev.muster.tests.servers.Child;
import dev.muster.tests.support.HubFixture;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a withdrawal says about real callers that are cut off, frozen, busy or exiting. */
class LettingGoTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:80").withId("a");
    private static final Endpoint B = Endpoint.parse("10.0.0.2:80").withId("b");
    private static final Duration HOUR = Duration.ofHours(1);
    private static final String CART = "cart at 127.0.0.1";

    private HubClient cart(Proxies path) {
        return closing(HubClient.builder(path.uri()).name("cart").connect());
    }

    private View follow(HubClient client) throws InterruptedException {
        return closing(View.follow(client, "s")).awaitLoaded(PATIENCE);
    }

    private Withdrawal deploy() {
        HubClient provider = client();
        return provider.withdraw(provider.register("s", B, HOUR), PATIENCE);
    }

    private void awaitWatches(int count) {
        await().until(() -> open.get("/v1/status").json().get("watches").asInt() == count);
    }

    private void awaitWaitingFor(String caller) {
        await().until(() ->
                open.get("/v1/status").json().get("withdrawals").toString().contains(caller));
    }

    /** The cut ends with the first stream to the hub's knowledge, so that time passes only after it. */
    private void cut(Proxies path) {
        path.refuse(true);
        awaitWatches(0);
    }

    @Test
    void aCallerThatIsCutOffIsNamedUntilItIsBack() throws Exception {
        start();
        Hold hold = Hold.builder(client(), "s", A)
                .ttl(HOUR)
                .withdrawalDelay(Duration.ZERO)
                .start();
        Proxies path = proxies();
        View view = follow(cart(path));
        cut(path);
        pass(Duration.ofSeconds(6));

        Withdrawal result = hold.withdraw();
        assertThat(view.endpoints()).containsExactly(A);
        assertThat(result.outcome()).isEqualTo(UNCONFIRMED);
        assertThat(result.waitingFor()).containsExactly(CART);
        assertThat(result.toString()).startsWith("unconfirmed: \"cart at 127.0.0.1\" lost the hub with no goodbye");

        path.refuse(false);
        await().until(() -> view.endpoints().isEmpty());
        assertThat(deploy().outcome()).isEqualTo(CONFIRMED);
    }

    @ParameterizedTest(name = "after {0} s")
    @ValueSource(ints = {40, 3_000})
    void aReturningViewDropsWhatLeftOnPurposeWithTheFirstAnswer(int cutSeconds) throws Exception {
        start();
        pass(Duration.ofMinutes(2));
        HubClient provider = client();
        Lease withdrawn = provider.register("s", A, HOUR);
        Lease deregistered = provider.register("s", B, HOUR);
        Endpoint expiring = Endpoint.parse("10.0.0.3:80");
        provider.register("s", expiring, Duration.ofSeconds(10));
        Proxies path = proxies();
        AtomicLong callerNanos = new AtomicLong();
        List<List<Endpoint>> shown = new CopyOnWriteArrayList<>();
        View view = closing(View.builder(cart(path), "s")
                        .clock(callerNanos::get)
                        .onChange(changed -> shown.add(changed.endpoints()))
                        .follow())
                .awaitLoaded(PATIENCE);
        cut(path);
        await().until(() -> view.status() == View.Status.STALE);
        pass(Duration.ofSeconds(6));
        provider.withdraw(withdrawn, PATIENCE);
        provider.deregister(deregistered);
        pass(Duration.ofSeconds(cutSeconds));
        callerNanos.set(Duration.ofSeconds(cutSeconds).toNanos());
        await().until(() -> listedIds("s").isEmpty());

        path.refuse(false);
        await().until(() -> shown.size() == 3);
        assertThat(shown.getLast()).containsExactly(expiring);
    }

    @Test
    @Tag("long")
    void aReplacedHubConfirmsNothingBeforeAViewBehindABlackHoleIsBack() throws Exception {
        config = HubConfig.defaults().withPorts(open.number(), control.number()).with("node_port", "off");
        start();
        Proxies path = proxies();
        HubClient provider = client();
        Lease lease = provider.register("s", A, HOUR);
        List<Throwable> errors = new CopyOnWriteArrayList<>();
        HubClient caller = cart(path);
        View view =
                closing(View.builder(caller, "s").onError(errors::add).follow()).awaitLoaded(PATIENCE);
        caller.resolve("s");
        path.open().blackHoleOpenConnections();
        restartWithRecords();
        pass(Duration.ofMillis(5_500));

        Withdrawal result = client().withdraw(lease, PATIENCE);
        assertThat(result.outcome()).isEqualTo(UNCONFIRMED);
        assertThat(result.reason().orElseThrow()).contains("warm_up_ms");
        await().until(() -> view.endpoints().isEmpty() && view.status() == View.Status.CURRENT);
        assertThat(errors.getFirst()).hasMessageEndingWith("silent for 4500ms");
        assertThat(path.open().swallowedRequests())
                .as("requests that waited out their timeout on a connection that had died idle")
                .isZero();
    }

    enum Unlisted {
        NOT_READY,
        SUPERSEDED,
        SUPERSEDED_AT_ITS_ADDRESS
    }

    @ParameterizedTest
    @EnumSource
    void aProviderThatIsUnlistedAlreadyStillWaitsForEarlierPicks(Unlisted how) throws Exception {
        start();
        AtomicBoolean ready = new AtomicBoolean(true);
        AtomicLong holdNanos = new AtomicLong();
        Hold hold = Hold.builder(client(), "s", A)
                .readyWhen(ready::get)
                .clock(holdNanos::get)
                .withdrawalTimeout(PATIENCE)
                .withdrawalDelay(Duration.ZERO)
                .start();
        View view = follow(cart(proxies()));
        Pick earlier = view.pick();
        Endpoint successor = how == Unlisted.SUPERSEDED ? B.withId("a") : A.withWeight(1);
        if (how == Unlisted.NOT_READY) {
            ready.set(false);
        } else {
            client().register("s", successor, HOUR);
        }
        await().until(() -> {
            holdNanos.addAndGet(Duration.ofMillis(200).toNanos());
            return hold.status() == (how == Unlisted.NOT_READY ? Hold.Status.NOT_READY : Hold.Status.SUPERSEDED)
                    && !view.endpoints().contains(A);
        });

        Future<Withdrawal> closed = async(hold::withdraw);
        awaitWaitingFor(CART);
        stays(() -> !closed.isDone());
        if (how != Unlisted.NOT_READY) {
            // A call to the successor holds nobody up.
            closing(view.pick());
        }
        earlier.close();
        assertThat(closed.get().outcome())
                .isEqualTo(how == Unlisted.SUPERSEDED_AT_ITS_ADDRESS ? UNCONFIRMED : CONFIRMED);
        assertThat(client().resolve("s").endpoints())
                .isEqualTo(how == Unlisted.NOT_READY ? List.of() : List.of(successor));
    }

    @Test
    void aCallerBehindABlackHoleSlowsOneWithdrawalOnly() throws Exception {
        start();
        Proxies path = proxies();
        follow(cart(path));
        path.open().blackHole(true);
        Future<Withdrawal> first = async(this::deploy);
        awaitWaitingFor(CART);
        pass(PATIENCE);
        assertThat(first.get().waitingFor()).containsExactly(CART);

        for (int i = 0; i < 5; i++) {
            Withdrawal later = deploy();
            assertThat(later.outcome()).isEqualTo(UNCONFIRMED);
            assertThat(later.waitingFor()).containsExactly(CART);
        }
    }

    @Test
    void aBusyCallerSaysSoAndKeepsItsWatch() throws Exception {
        start();
        HubClient provider = client();
        Lease lease = provider.register("s", A, HOUR);
        Proxies path = proxies();
        View view = follow(cart(path));
        closing(view.pick());
        await().untilAsserted(() -> {
            Withdrawal result = provider.withdraw(lease, Duration.ofMillis(400));
            assertThat(result.outcome()).isEqualTo(TIMED_OUT);
            assertThat(result.reason().orElseThrow()).contains("still had a call open");
        });
        assertThat(view.status()).isEqualTo(View.Status.CURRENT);
    }

    @Test
    void aWithdrawalWaitsAsLongAsItWasToldToWhateverOneRequestMayTake() throws Exception {
        start();
        Hold hold = Hold.builder(client(), "s", A)
                .withdrawalTimeout(Duration.ofMinutes(3))
                .start();
        Pick pick = follow(cart(proxies())).pick();
        Future<Withdrawal> closed = async(hold::withdraw);
        for (int seconds : List.of(60, 30)) {
            await().until(() ->
                    open.get("/v1/status").json().at("/withdrawals/0/waited_ms").asInt(-1) == 0);
            pass(Duration.ofSeconds(seconds));
        }
        stays(() -> !closed.isDone());
        pick.close();
        assertThat(closed.get().outcome()).isEqualTo(CONFIRMED);
    }

    @Test
    void aViewThatWasClosedStillHoldsAWithdrawalForItsOpenPicks() throws Exception {
        start();
        HubClient provider = client();
        Lease lease = provider.register("s", A, HOUR);
        View view = follow(cart(proxies()));
        Pick pick = view.pick();
        view.close();
        assertThat(deploy().outcome()).isEqualTo(CONFIRMED);
        Future<Withdrawal> closed = async(() -> provider.withdraw(lease, PATIENCE));
        awaitWaitingFor(CART);
        stays(() -> !closed.isDone());
        pick.close();
        assertThat(closed.get().outcome()).isEqualTo(CONFIRMED);
    }

    @Test
    void aViewThatWasClosedDuringACutNoLongerCountsAfterIt() throws Exception {
        start();
        Proxies path = proxies();
        View view = follow(cart(path));
        cut(path);
        await().until(() -> view.status() == View.Status.STALE);
        view.close();
        pass(Duration.ofSeconds(6));
        path.refuse(false);
        await().until(() -> deploy().outcome() == CONFIRMED);
    }

    @Test
    void aCallerCountsUntilTheListThatItAskedForHasArrived() throws Exception {
        set("keep_alive_ms", 60_000);
        start();
        HubClient provider = client();
        Lease lease = provider.register("s", A, HOUR);
        Proxies path = proxies();
        HubClient caller = cart(path);
        closing(View.follow(caller, "other")).awaitLoaded(PATIENCE);
        path.open().blackHoleOpenConnections("GET /v1/watch");
        View first = View.follow(caller, "s");
        await().until(() -> provider.withdraw(lease, Duration.ofMillis(50)).outcome() == TIMED_OUT);
        first.close();

        stays(() -> provider.withdraw(lease, Duration.ofMillis(50)).outcome() == TIMED_OUT);
    }

    @Test
    void closingAClientIsAGoodbyeEvenWithNoStream() throws Exception {
        start();
        Proxies path = proxies();
        HubClient caller = cart(path);
        View view = follow(caller);
        path.open().refuseOpeningWith("GET /v1/watch");
        awaitWatches(0);
        await().until(() -> view.status() == View.Status.STALE);
        caller.close();
        assertThat(deploy().outcome()).isEqualTo(CONFIRMED);
    }

    @Test
    void aGoodbyeGetsPastAConnectionThatDiedIdle() throws Exception {
        start();
        Proxies path = proxies();
        HubClient caller = cart(path);
        follow(caller);
        caller.resolve("s");
        path.open().blackHoleOpenConnections();
        caller.close();
        assertThat(deploy().outcome()).isEqualTo(CONFIRMED);
    }

    private Child caller(String mode) throws InterruptedException {
        Child caller = closing(Child.start(Child.java(ExitingCaller.class, uri() + "?name=cart", mode), Map.of()));
        caller.awaitLine("following");
        return caller;
    }

    @Test
    void aCallerThatExitsWithNoCloseGoesOnAnsweringAndThenCountsNoLonger() throws Exception {
        start();
        HubClient provider = client();
        Lease lease = provider.register("s", A, HOUR);
        Child caller = caller("busy");
        caller.signal("TERM").awaitLine("exiting");
        assertThat(deploy().outcome()).isEqualTo(CONFIRMED);
        Future<Withdrawal> closed = async(() -> provider.withdraw(lease, PATIENCE));
        awaitWaitingFor(CART);
        stays(() -> !closed.isDone());
        caller.send("done");
        assertThat(closed.get().outcome()).isEqualTo(CONFIRMED);
    }

    @Test
    @Tag("long")
    void rollingTheCallersLeavesEveryWithdrawalConfirmedButAKilledOneIsNamed() throws Exception {
        start();
        Child old = caller("idle");
        for (int roll = 0; roll < 10; roll++) {
            Child next = caller("idle");
            old.signal("TERM");
            assertThat(deploy().outcome()).isEqualTo(CONFIRMED);
            old.awaitExit();
            assertThat(deploy().outcome()).isEqualTo(CONFIRMED);
            old = next;
        }
        old.signal("KILL").awaitExit();
        awaitWatches(0);
        pass(Duration.ofSeconds(5));
        assertThat(deploy().waitingFor()).containsExactly(CART);
    }
}
