package dev.muster.tests.operating;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Lease;
import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.Selector;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.tests.support.Owner;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class NamespaceTest extends OperatingFixture {
    private static final String STAGING = "?namespace=staging";

    private HubClient staging;

    @BeforeEach
    void startWithTheSameEndpointInTwo() {
        start();
        staging = closing(HubClient.connect(uri() + "/staging"));
        register("web", "a", "in", "default");
        staging.register("web", endpoint("a", "in", "staging"), Duration.ofDays(1));
    }

    @Test
    void servicesRulesHistoryAndTargetsAreApart() {
        staging.register("only", endpoint("b"), Duration.ofDays(1));
        staging.operator().forced().cordon(Selector.endpoint("web", "a"));
        staging.operator().add("db", endpoint("c"));

        assertThat(client.resolve("web").endpoints()).containsExactly(endpoint("a", "in", "default"));
        assertThat(staging.resolve("web").endpoints()).isEmpty();
        assertThat(client.services()).containsExactly("web");
        assertThat(staging.services()).containsExactly("db", "only");
        assertThat(client.peers()).hasSize(1);
        assertThat(operator.rules().cordons()).isEmpty();
        assertThat(operator.history(ALL).events()).hasSize(1);
        assertThat(client.status().recent()).hasSize(1);
        assertThat(staging.status().largestServices()).containsOnlyKeys("db", "only");
        assertThat(open.get("/v1/prometheus/targets").json()).hasSize(1);
        assertThat(open.get("/v1/prometheus/targets" + STAGING).json())
                .hasSize(3)
                .last()
                .asString()
                .contains("\"__meta_muster_namespace\":\"staging\"", "\"__meta_muster_unlisted\":\"cordoned\"");
        assertThat(open.get("/v1/endpoints" + STAGING).json().get("total").asInt())
                .isEqualTo(2);
        assertThat(operator.namespaces()).containsExactly("default", "staging");
        assertThat(open.get("/metrics").text())
                .contains("muster_hub_endpoints 3.0", "muster_hub_endpoints_unlisted 1.0", "muster_hub_cordons 1.0");
    }

    @Test
    void aWithdrawalWaitsForTheCallersOfItsOwnNamespaceAlone() throws Exception {
        Lease lease = staging.register("web", endpoint("b"), Duration.ofDays(1));
        register("web", "b");
        closing(pick(follow("web", "production"), "b"));
        Pick call = pick(
                closing(View.follow(closing(HubClient.connect(uri() + "/staging?name=tester")), "web"))
                        .awaitLoaded(PATIENCE),
                "b");

        Future<Withdrawal> withdrawal = async(() -> staging.withdraw(lease, PATIENCE));
        await().until(() -> !staging.status().withdrawals().isEmpty());
        assertThat(client.status().withdrawals()).isEmpty();
        call.close();

        assertThat(withdrawal.get().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(listedIds("web")).containsExactly("a", "b");
    }

    @Test
    @Tag("one-store")
    void oneThatFillsTheHubWithStaticEndpointsLeavesRoomForTheOthersAndForCordons() {
        hub.close();
        set("max_registry_mib", 1);
        restartWithRecords();

        assertThatThrownBy(() ->
                        IntStream.range(0, 1000).forEach(i -> staging.operator().add("db", endpoint("e" + i))))
                .hasMessageContaining("max_registry_mib");

        register("web", "b");
        operator.add("db", endpoint("c"));
        staging.operator().cordon(Selector.endpoint("db", "e0"));
    }

    @Test
    void aPeerAndItsServicesAreInTheNamespaceThatItRegisteredIn() {
        PeerInfo peer = PeerInfo.of(InstanceId.random(), WorkerAddress.EMPTY);
        staging.register(peer);
        closing(staging.serve("math"));

        assertThat(staging.instances("math")).containsExactly(peer.instanceId());
        assertThat(staging.findPeer(peer.instanceId())).isPresent();
        assertThat(client.instances("math")).isEmpty();
        assertThat(client.findPeer(peer.instanceId())).isEmpty();
        assertThat(client.findPeer(peer.instanceId().workerId())).isEmpty();
    }

    @Test
    void aPeerThatRegistersAgainElsewhereLeavesItsOldNamespace() {
        Owner peer = newOwner().register("{'services':['math']}");

        control.post("/v1/instances" + STAGING, "{'peer':" + peer.peerJson() + "}", Owner.HEADER, peer.credential())
                .is(200);

        assertThat(listedIds("math")).isEmpty();
        assertThat(staging.instances("math")).containsExactly(peer.instanceId());
    }

    @Test
    void aRequestThatLosesItsNamespaceDoesNotLandInTheDefaultOne() throws Exception {
        String endpoints = "/v1/services/web/endpoints";
        refuses("POST", endpoints + "?namespce=staging", "{'host':'h','port':1}", "did you mean \"namespace\"");
        refuses("POST", endpoints, "{'host':'h','port':1,'namespace':'staging'}", "namespace");
        refuses("POST", endpoints + "?namespace=Staging", "{'host':'h','port':1}", "the namespace \"Staging\"");
        refuses("GET", endpoints + "?namespace=", null, "the namespace \"\"");
        assertThatThrownBy(() -> HubClient.connect(uri() + "/a/b")).hasMessageContaining("the namespace \"a/b\"");

        String secret = UUID.randomUUID().toString();
        closing(open.events("/v1/watch" + STAGING, "x-muster-session: " + secret))
                .next("session");
        open.post("/v1/watch", "{'seq':1,'follow':['web']}", "x-muster-session", secret)
                .is(404);
    }
}
