package dev.muster.tests.operators;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Pick;
import dev.muster.node.runtime.Node;
import dev.muster.tests.support.Owner;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JournalTest extends OperatorFixture {
    @Test
    void everyArrivalAndDepartureIsShownAndCountedWithItsReason() {
        start();
        plain("expires", endpoint("10.0.0.1", 80));
        pass(Duration.ofSeconds(11));
        await().until(() -> recent().size() == 2);
        plain("twice", endpoint("10.0.0.1", 80));
        plain("twice", endpoint("10.0.0.1", 80)).unregister().is(204);
        Owner peer = newOwner().register("{'services':['first']}").register();
        peer.membership("PUT", "second").is(204);
        peer.membership("PUT", "second").is(204);
        peer.membership("DELETE", "first").is(204);
        peer.register("{'services':['third']}");

        assertThat(recent())
                .containsExactly(
                        "expires registered",
                        "expires expired",
                        "twice registered",
                        "twice replaced",
                        "twice registered",
                        "twice withdrew",
                        "first registered",
                        "second joined",
                        "first withdrew",
                        "third joined",
                        "second withdrew");
        assertThat(Stream.of("expired", "replaced", "withdrew"))
                .allMatch(reason -> meter("muster_hub_removals_total{reason=\"" + reason + "\"}") == 1);
        assertThat(meter("muster_hub_arrivals_total{reason=\"registered\"}")).isEqualTo(4);
        assertThat(meter("muster_hub_arrivals_total{reason=\"returned\"}")).isEqualTo(2);
        assertThat(meter("muster_hub_endpoints")).isOne();
    }

    @Test
    void aNodeThatFailsItsProbesIsNamedSo() {
        set("node_port", 0, "heartbeat_interval_ms", 50);
        startEmpty();
        Node gone = Node.builder().tcp("127.0.0.1", 0).start();
        gone.close();
        control.post("/v1/instances", "{'peer':" + gone.peerInfo().toJson() + ",'extensions':{'services':['s']}}")
                .is(200);
        await().until(() -> recent().equals(List.of("s registered", "s failed_probes")));
        assertThat(meter("muster_node_calls_total{outcome=\"not_run\"}")).isPositive();
    }

    @Test
    void aWithdrawalNamesWhoHasYetToLetGo() throws Exception {
        startEmpty();
        Pick pick = holdUpWithdrawal("s", "checkout-7");
        assertThat(client().status().withdrawals()).singleElement().satisfies(leaving -> {
            assertThat(leaving.id()).isEqualTo("10.0.2.17:8080");
            assertThat(leaving.waitingFor()).containsExactly("checkout-7 at 127.0.0.1");
        });
        assertThat(meter("muster_hub_withdrawals_pending")).isOne();
        pick.close();
        await().until(() -> meter("muster_hub_withdrawals_total{outcome=\"confirmed\"}") == 1
                && client().status().withdrawals().isEmpty());
    }

    @Test
    void nothingThatARegistrantOrARequestSaysAddsASeriesAndTheHistoryIsBounded() {
        start();
        Supplier<List<String>> series = () -> open.get("/metrics")
                .text()
                .lines()
                .filter(line -> line.startsWith("muster_"))
                .map(line -> line.substring(0, line.lastIndexOf(' ')))
                .toList();
        List<String> before = series.get();
        for (int i = 0; i < 110; i++) {
            plain("s" + i, endpoint("10.0.0.1", 80));
            open.get("/no/such/" + i).is(404);
        }
        control.post("/v1/services/s/endpoints", "{}").is(400);
        assertThat(series.get()).isEqualTo(before);
        assertThat(recent()).hasSize(100).endsWith("s109 registered");
        String route = "{method=\"POST\",route=\"/v1/services/{service}/endpoints\"";
        assertThat(meter("muster_hub_requests_total" + route + ",status=\"2xx\"}"))
                .isEqualTo(110);
        assertThat(meter("muster_hub_requests_total" + route + ",status=\"4xx\"}"))
                .isOne();
        assertThat(meter("muster_hub_handling_seconds_sum" + route + "}")).isPositive();
    }
}
