package dev.muster.tests.client;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Registry;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.testkit.Conformance;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.HubFixture;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The {@code hub://} backend of the contract. */
class HubBackendTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:80");
    private static final Duration TTL = Duration.ofMinutes(1);

    @Test
    void passesTheConformanceCheckAndLeavesNothing() throws Exception {
        startEmpty();
        Conformance.of(closing(Registry.open(uri()))).check();
        assertThat(client().status().registrations()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "hub://, hub://HOST",
        "hub://a/two/parts, the namespace",
        "hub://a?contrl=1, unknown parameter",
        "hub://a?control=0, from 1",
        "hub://u:p@a, token_file",
        "hub://a?token_file=/no/such, no such file"
    })
    void refusesAUriItDoesNotFullyUnderstand(String uri, String complaint) {
        assertThatThrownBy(() -> Registry.open(uri))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining(complaint);
    }

    @Test
    void checksThatBothPortsAreOneHub() {
        start();
        Hub other = closing(Hub.builder(config.withPorts(0, 0)).serve());
        HubClient crossed = closing(
                HubClient.connect(uri() + "?control=" + other.controlAddress().getPort()));
        assertThatThrownBy(() -> crossed.register("s", A, TTL))
                .hasMessageContaining("different hubs")
                .hasMessageContaining("?control=PORT");
    }

    @Test
    void movesPastAHostThatIsDownOrNotReady() {
        start();
        store.setContinuity(Continuity.DEGRADED);
        Hub ready = closing(Hub.builder(config.withPorts(0, 0)).serve());
        String hosts = "hub://127.0.0.1:" + Ports.free() + ",127.0.0.1:" + open.number() + ",127.0.0.1:"
                + ready.publicAddress().getPort();
        HubClient client = closing(HubClient.connect(hosts));
        client.register("s", A, TTL);
        assertThat(client.status().hubId()).isEqualTo(ready.id());
        assertThat(client.resolve("s").endpoints()).containsExactly(A);
    }

    @Test
    void aLeaseOutlivesARestartOnItsRecordsAndWorksFromAnotherClient() {
        start();
        HubClient client = client();
        Lease renewed = client.register("s", A, TTL);
        Lease removed = client.register("s", A.withId("removed"), TTL);
        Lease withdrawn = client.register("s", A.withId("withdrawn"), TTL);
        restartWithRecords();
        client.renew(renewed);
        client.renew(renewed);
        client().deregister(removed);
        assertThat(client.withdraw(withdrawn, TTL).outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(client.resolve("s").endpoints()).containsExactly(A);
        client.deregister(renewed);
        assertThat(store.size()).isZero();
    }

    @Test
    void aLostAnswerIsNotMistakenForARival() {
        start();
        Proxies proxies = proxies();
        HubClient client = client(proxies);
        IntStream.range(0, 4).forEach(i -> proxies.control().trap("/endpoints", FaultProxy.Fault.DROP_ANSWER));
        assertThatThrownBy(() -> client.registerIfAbsent("s", A, TTL)).isInstanceOf(RegistryException.class);
        client.renew(client.registerIfAbsent("s", A, TTL).orElseThrow());
    }

    @Test
    void withdrawingALeaseThatHasEndedDeletesNothing() {
        start();
        Proxies proxies = proxies();
        HubClient client = client(proxies);
        Lease lease = client.register("s", A, TTL);
        client.deregister(lease);
        proxies.control().trap("DELETE", FaultProxy.Fault.BLACK_HOLE);
        assertThat(client.withdraw(lease, PATIENCE).outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(proxies.control().swallowedRequests()).isZero();
    }

    @Test
    void closingAHoldReturnsWhenItsCallersHaveLetGo() throws Exception {
        startEmpty();
        Hold hold = Hold.of(client(), "s", A);
        HubClient caller = client();
        closing(View.follow(caller, "s")).awaitLoaded(PATIENCE);
        View view = closing(View.follow(caller, "s")).awaitLoaded(PATIENCE);
        Pick pick = view.pick();
        Future<Withdrawal> closed = async(hold::withdraw);
        await().until(() -> view.endpoints().isEmpty());
        stays(() -> !closed.isDone());
        pick.close();
        assertThat(closed.get().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(client().status().registrations()).isZero();
    }

    @Test
    void aCallerThatHasClosedHoldsNobodyUp() throws Exception {
        start();
        HubClient provider = client();
        HubClient gone = client();
        View.follow(gone, "s").awaitLoaded(PATIENCE);
        gone.close();
        View.follow(client(), "s").awaitLoaded(PATIENCE).close();
        assertThat(Hold.of(provider, "s", A).withdraw().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void oneThatLeavesAcrossAHubRestartIsDroppedWithoutAGrace(boolean callerIsBackFirst) throws Exception {
        startEmpty();
        Proxies path = proxies();
        Hold hold = Hold.builder(client(), "s", A).ttl(TTL).start();
        View view = closing(View.builder(client(path), "s")
                        .grace(Duration.ofHours(1))
                        .follow())
                .awaitLoaded(PATIENCE);
        String generation = view.current().generation();
        path.refuse(!callerIsBackFirst);
        hub.close();
        Future<Withdrawal> whileDown = callerIsBackFirst ? null : async(hold::withdraw);
        startEmpty();
        if (callerIsBackFirst) {
            await().until(() -> !view.current().generation().equals(generation));
            assertThat(hold.withdraw().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        } else {
            assertThat(whileDown.get().outcome()).isNotEqualTo(Withdrawal.Outcome.UNKNOWN);
            path.refuse(false);
        }
        await().until(() -> view.endpoints().isEmpty() && view.status() == View.Status.CURRENT);
    }
}
