package dev.muster.tests.frontends;

import static dev.muster.tests.frontends.AdsClient.ASSIGNMENTS;
import static dev.muster.tests.frontends.AdsClient.CLUSTERS;
import static dev.muster.tests.frontends.AdsClient.LISTENERS;
import static dev.muster.tests.frontends.AdsClient.ROUTES;
import static dev.muster.tests.frontends.AdsClient.addresses;
import static dev.muster.tests.frontends.AdsClient.unpack;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.protobuf.Any;
import com.google.protobuf.UInt32Value;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.Selector;
import dev.muster.hub.server.Hub;
import dev.muster.tests.servers.Certificates;
import io.envoyproxy.envoy.config.cluster.v3.Cluster;
import io.envoyproxy.envoy.config.endpoint.v3.ClusterLoadAssignment;
import io.envoyproxy.envoy.config.endpoint.v3.LocalityLbEndpoints;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.grpc.Status;
import io.grpc.TlsChannelCredentials;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

class XdsTest extends FrontendFixture {
    XdsTest() {
        super("xds");
        set("xds_settle_ms", 0);
    }

    private AdsClient connect() {
        return closing(new AdsClient(xds.number()));
    }

    private AdsClient following(String service) throws InterruptedException {
        AdsClient ads = connect().subscribe(ASSIGNMENTS, service);
        ads.ack(ads.next());
        return ads;
    }

    @Test
    void onlyTheAckOfAnAssignmentWithoutTheEndpointLetsGo() throws Exception {
        startEmpty();
        Lease leaving = register("web", "10.0.0.1:80");
        AdsClient ads = following("web");
        assertThat(callers("web")).containsExactly("xds connected");
        register("web", "10.0.0.2:80");
        DiscoveryResponse earlier = ads.next();

        Future<Withdrawal> withdrawal = withdraw(leaving);
        await().until(() -> listedIds("web").size() == 1);
        ads.ack(earlier);
        DiscoveryResponse without = ads.next();
        assertThat(addresses(without)).containsExactly("10.0.0.2:80");
        ads.ack(earlier);
        stays(() -> !withdrawal.isDone());

        ads.ack(without);
        assertThat(withdrawal.get().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        stays(ads.responses::isEmpty);
    }

    @Test
    void anAckLetsGoOnlyAfterTheSettleTime() throws Exception {
        set("xds_settle_ms", 60_000);
        startEmpty();
        Lease leaving = register("web", "10.0.0.1:80");
        AdsClient ads = following("web");
        Future<Withdrawal> withdrawal = withdraw(leaving);
        assertThat(addresses(ads.ack(ads.next()))).isEmpty();
        stays(() -> !withdrawal.isDone());
    }

    @Test
    void aNackIsNoRelease() throws Exception {
        startEmpty();
        Lease leaving = register("web", "10.0.0.1:80");
        AdsClient ads = following("web");
        Future<Withdrawal> withdrawal = withdraw(leaving);
        ads.nack(ads.next());
        assertThat(withdrawal.get().outcome()).isEqualTo(Withdrawal.Outcome.UNCONFIRMED);
        assertThat(withdrawal.get().waitingFor()).containsExactly("tester at 127.0.0.1");
        stays(ads.responses::isEmpty);
    }

    @Test
    void aBrokenStreamCountsUntilItsClientIsBackWithItsVersion() throws Exception {
        set("session_grace_ms", 60_000);
        startEmpty();
        Lease leaving = register("web", "10.0.0.1:80");
        AdsClient first = connect().subscribe(ASSIGNMENTS, "web");
        String version = first.ack(first.next()).getVersionInfo();
        first.close();
        Future<Withdrawal> withdrawal = withdraw(leaving);
        await().until(() -> listedIds("web").isEmpty());
        stays(() -> !withdrawal.isDone());

        AdsClient second = connect().resume(version, ASSIGNMENTS, "web");
        second.ack(second.next());
        assertThat(withdrawal.get().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(callers("web")).hasSize(1);
    }

    @Test
    void aClientThatUnsubscribesOrEndsItsStreamIsNoCaller() throws Exception {
        startEmpty();
        AdsClient one = following("web");
        AdsClient other = following("web");
        one.subscribe(ASSIGNMENTS);
        other.requests.onCompleted();
        await().until(() -> callers("web").isEmpty());
        assertThat(other.ended.get()).isEqualTo(Status.OK);
    }

    @Test
    void aNameThatIsDroppedAndAskedForAgainDuringAResponseIsSentAgain() throws Exception {
        startEmpty();
        register("web", "10.0.0.1:80");
        AdsClient ads = connect().subscribe(ASSIGNMENTS, "web");
        DiscoveryResponse first = ads.next();
        ads.subscribe(ASSIGNMENTS).subscribe(ASSIGNMENTS, "web").ack(first);
        assertThat(addresses(ads.next())).hasSize(1);
    }

    /** Each as priority, zone, weight and number of endpoints. */
    private static List<String> localities(DiscoveryResponse response) throws IOException {
        return unpack(response, ClusterLoadAssignment.class).getFirst().getEndpointsList().stream()
                .map(each -> "%d %s %d %d"
                        .formatted(
                                each.getPriority(),
                                each.getLocality().getZone(),
                                each.getLoadBalancingWeight().getValue(),
                                each.getLbEndpointsCount()))
                .toList();
    }

    @Test
    void zonesAndWeightsAreLocalitiesAndNothingIsSentThatAClientWouldRefuse() throws Exception {
        startEmpty();
        register("web", "10.0.0.1:80", "zone", "a");
        register("web", "10.0.0.2:80", "zone", "a");
        register("web", "10.0.0.3:80", "zone", "a", "weight", "7");
        register("web", "10.0.0.4:80", "zone", "a", "weight", "0");
        register("web", "localhost:80", "zone", "b");
        register("web", "127.0.0.1:80", "zone", "b");

        DiscoveryResponse response =
                connect().inZone("b").subscribe(ASSIGNMENTS, "web").next();
        assertThat(localities(response)).containsExactly("1 a 7 1", "1 a 200 2", "0 b 200 1");
        assertThat(addresses(response)).containsExactly("10.0.0.3:80", "10.0.0.1:80", "10.0.0.2:80", "127.0.0.1:80");
        assertThat(localities(
                        connect().inZone("c").subscribe(ASSIGNMENTS, "web").next()))
                .allMatch(each -> each.startsWith("0 "));
    }

    @Test
    void aSplitAndACordonReachTheClient() throws Exception {
        startEmpty();
        register("web", "10.0.0.1:80", "zone", "a", "version", "old");
        register("web", "10.0.0.2:80", "zone", "b", "version", "new");
        AdsClient ads = following("web");
        client().operator().split("web", "version", "new", 10);
        List<Integer> weights = localities(ads.ack(ads.next())).stream()
                .map(each -> Integer.parseInt(each.split(" ", -1)[2]))
                .toList();
        assertThat((double) weights.getFirst() / weights.getLast()).isBetween(8.9, 9.1);

        Future<?> cordon = async(() -> client().operator().cordon(Selector.where("version", "new")));
        assertThat(addresses(ads.ack(ads.next()))).containsExactly("10.0.0.1:80");
        assertThat(cordon.get().toString()).contains("confirmed").doesNotContain("unconfirmed");
    }

    @Test
    void envoyIsGivenEveryClusterAndNoListenerAndKeepsAClusterThatEmpties() throws Exception {
        startEmpty();
        Lease web = register("web", "10.0.0.1:80");
        AdsClient envoy = connect().subscribe(CLUSTERS);
        assertThat(unpack(envoy.ack(envoy.next()), Cluster.class))
                .extracting(Cluster::getName)
                .containsExactly("web");
        assertThat(envoy.ack(envoy.subscribe(LISTENERS).next()).getResourcesList())
                .isEmpty();

        client().deregister(web);
        register("db", "10.0.0.2:80");
        assertThat(unpack(envoy.next(), Cluster.class))
                .extracting(Cluster::getName)
                .containsExactlyInAnyOrder("web", "db");
    }

    @Test
    void everyResourceKeepsTheRulesOfEnvoysApi() throws Exception {
        startEmpty();
        register("web", "10.0.0.1:80", "zone", "a");
        register("web", "[2001:db8::1]:65535", "weight", "65535");
        for (String type : List.of(LISTENERS, ROUTES, CLUSTERS, ASSIGNMENTS)) {
            List<Any> resources = connect()
                    .inZone("a")
                    .subscribe(type, "web", "unknown", "no such name")
                    .next()
                    .getResourcesList();
            assertThat(resources).hasSize(2);
            for (Any resource : resources) {
                assertThat(EnvoyRules.brokenBy(resource)).isEmpty();
            }
        }
        assertThat(EnvoyRules.brokenBy(ClusterLoadAssignment.newBuilder()
                        .addEndpoints(LocalityLbEndpoints.newBuilder().setLoadBalancingWeight(UInt32Value.of(0)))
                        .build()))
                .hasSize(2);
    }

    @Test
    void aHubThatMayHaveLostItsStateIsSilentUntilProvidersAreBack() throws Exception {
        set("warm_up_ms", 10_000);
        useMemoryStore();
        start();
        register("web", "10.0.0.1:80");
        AdsClient ads = connect().subscribe(ASSIGNMENTS, "web");
        await().until(() -> !callers("web").isEmpty());
        stays(ads.responses::isEmpty);
        register("web", "10.0.0.2:80");
        pass(Duration.ofSeconds(10));
        assertThat(addresses(ads.next())).hasSize(2);
    }

    @Test
    void aTokenInTheNodeReadsItsOwnNamespacesOnly() throws Exception {
        hub = Hub.builder(config)
                .allowToken("staging-secret", List.of("*"), List.of("staging"))
                .serve();
        closing(HubClient.builder(uri() + "/staging").token("staging-secret").connect())
                .register("web", Endpoint.parse("10.0.0.1:80"), HOUR);

        assertThat(addresses(connect()
                        .with("token", "staging-secret")
                        .subscribe(ASSIGNMENTS, "staging/web")
                        .next()))
                .hasSize(1);
        assertThat(addresses(connect()
                        .with("token", "staging-secret")
                        .with("namespace", "staging")
                        .subscribe(ASSIGNMENTS, "web")
                        .next()))
                .hasSize(1);
        assertThat(connect()
                        .with("token", "staging-secret")
                        .subscribe(ASSIGNMENTS, "web")
                        .ended
                        .get()
                        .getCode())
                .isEqualTo(Status.Code.PERMISSION_DENIED);
        assertThat(connect()
                        .with("namespace", "staging")
                        .subscribe(CLUSTERS)
                        .ended
                        .get()
                        .getCode())
                .isEqualTo(Status.Code.UNAUTHENTICATED);
        assertThat(connect().subscribe("any other type").ended.get().getCode()).isEqualTo(Status.Code.UNAUTHENTICATED);
        assertThat(connect()
                        .with("namespace", "no good")
                        .subscribe(CLUSTERS)
                        .ended
                        .get()
                        .getCode())
                .isEqualTo(Status.Code.INVALID_ARGUMENT);
    }

    @Test
    void streamsCountAsWatches() throws Exception {
        set("max_watches", 2);
        startEmpty();
        AdsClient first = following("web");
        await().until(() -> connect()
                        .subscribe(ASSIGNMENTS, "web")
                        .ended
                        .thenApply(Status::getCode)
                        .completeOnTimeout(null, 1, SECONDS)
                        .get()
                == Status.Code.RESOURCE_EXHAUSTED);
        assertThat(first.ended).isNotDone();
    }

    @Test
    void itRequiresTheCertificateThatTheHubsOwnPortsRequire() throws Exception {
        Certificates certificates = closing(new Certificates());
        Certificates.Issued server = certificates.issue("127.0.0.1");
        Certificates.Issued caller = certificates.issue("caller.example");
        set(
                "tls_cert_file",
                server.cert().toString(),
                "tls_key_file",
                server.key().toString(),
                "tls_ca_file",
                server.ca().toString(),
                "public_tls",
                "required");
        startEmpty();
        TlsChannelCredentials.Builder tls =
                TlsChannelCredentials.newBuilder().trustManager(server.ca().toFile());

        assertThat(closing(new AdsClient(xds.number(), tls.build()))
                        .subscribe(ROUTES, "web")
                        .ended
                        .get()
                        .getCode())
                .isNotEqualTo(Status.Code.OK);
        tls.keyManager(caller.cert().toFile(), caller.key().toFile());
        assertThat(closing(new AdsClient(xds.number(), tls.build()))
                        .subscribe(ROUTES, "web")
                        .next()
                        .getResourcesList())
                .hasSize(1);
    }
}
