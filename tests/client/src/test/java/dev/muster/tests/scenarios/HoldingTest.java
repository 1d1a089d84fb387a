package dev.muster.tests.scenarios;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.Withdrawal;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.support.HubFixture;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What the hub promises a holder beyond the scenarios that every backend passes. */
class HoldingTest extends HubFixture {
    private static final Endpoint A = Endpoint.parse("10.0.0.1:80").withId("a");
    private static final Duration TTL = Duration.ofMillis(2400);
    private static final String REGISTRATION = "POST /v1/services/s/endpoints";

    private Hold.Builder hold(Registrar registrar) {
        return Hold.builder(registrar, "s", A).ttl(TTL).withdrawalDelay(Duration.ZERO);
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
    void aSupersededHoldReturnsOnceTheIdIsFree() {
        start();
        Hold old = closing(hold(client()).start());
        Hold successor = Hold.of(client(), "s", A.withWeight(1));
        await().until(() -> old.status() == Hold.Status.SUPERSEDED);
        successor.close();
        await().until(() -> old.status() == Hold.Status.LISTED);
        assertThat(client().resolve("s").endpoints()).containsExactly(A);
    }
}
