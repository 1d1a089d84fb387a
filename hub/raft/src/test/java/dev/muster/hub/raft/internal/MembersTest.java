package dev.muster.hub.raft.internal;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.internal.security.Tls;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.protocol.ClusterStatus;
import dev.muster.hub.raft.internal.consensus.MemberClient;
import dev.muster.hub.raft.internal.folder.DataFolder;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.TlsMode;
import dev.muster.node.runtime.TcpTransport;
import dev.muster.node.spi.Transport;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Owner;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** How a cluster forms, and how its members change. */
@Tag("long")
class MembersTest extends ClusterFixture {
    private static List<String> names(ClusterStatus status) {
        return status.members().stream().map(ClusterStatus.Member::name).toList();
    }

    private static void awaitListening(TestHub hub) {
        soon().ignoreExceptions()
                .untilAsserted(() -> assertThat(status(hub).name()).isEqualTo(hub.name));
        soon().until(() -> !Ports.isFree(hub.clusterPort));
    }

    @Test
    void aClusterFormsOnlyWithEveryMemberAndUntilThenEachIsAliveButNotReady() throws Exception {
        cluster = members("a", "b", "c");
        TestHub first = cluster.get(0).launch();
        awaitListening(first);
        awaitListening(cluster.get(1).launch());

        soon().during(Duration.ofSeconds(2)).until(first::isStarting);
        first.open.get("/v1/health").is(200);
        first.open.get("/v1/ready").is(503);
        first.open.get("/v1/services/s/endpoints").is(503);
        assertThat(first.open.get("/metrics").is(200).text()).contains("muster_hub_ready 0.0");
        assertThat(status(first).members())
                .extracting(ClusterStatus.Member::role)
                .containsExactly("unknown", "unknown", "unknown");

        cluster.get(2).start();
        first.hub();
        soon().untilAsserted(() -> assertThat(status(first).members())
                .extracting(ClusterStatus.Member::role)
                .containsExactlyInAnyOrder("leader", "follower", "follower"));
    }

    @Test
    void aMemberWhoseDiskWasWipedCannotVoteAndIsReplacedWhileTheRestServe() throws Exception {
        cluster = start(members("a", "b", "c"));
        TestHub a = cluster.get(0);
        TestHub b = cluster.get(1);
        TestHub wiped = cluster.get(2);
        Owner owner = a.register("s", "kept");
        wiped.stop();
        b.stop();
        wiped.data = root.resolve("new disk");
        awaitListening(wiped.launch());

        soon().during(Duration.ofSeconds(3)).until(() -> a.open.get("/v1/ready").status() == 503 && wiped.isStarting());

        b.start();
        HubClient operator = b.client("operator");
        assertThatThrownBy(() -> operator.addMember("c", wiped.address())).hasMessageContaining("first remove it");
        assertThatThrownBy(() -> operator.removeMember("a")).hasMessageContaining("no majority");
        assertThat(names(operator.removeMember("c"))).containsExactly("a", "b");
        assertThat(names(operator.addMember("c", wiped.address()))).containsExactly("a", "b", "c");
        wiped.hub();
        a.stop();
        soon().until(() -> wiped.as(owner).heartbeat().status() == 200);
        wiped.register("s", "new");
        awaitSameList(allBut(a), "s", "kept", "new");
    }

    @Test
    void aLeaderThatIsRemovedHandsOverAndStopsAndItsNameMayReturnElsewhere() throws Exception {
        cluster = start(members("a", "b", "c"));
        TestHub leader = leaderOf(cluster);
        List<TestHub> rest = allBut(leader);
        leader.register("s", "kept");
        soon().until(() -> status(leader).members().stream()
                .allMatch(member -> member.lag().isPresent()));

        leader.client("operator").removeMember(leader.name);

        assertThat(leader.hub().awaitStopped(Duration.ofMinutes(1))).isTrue();
        TestHub moved = new TestHub(leader.name);
        moved.data = root.resolve("moved");
        awaitListening(moved.memberOf(List.of(moved, rest.get(0), rest.get(1)))
                .set("join", true)
                .launch());
        HubClient operator = rest.getFirst().client("operator");
        assertThatThrownBy(() -> operator.addMember("other", moved.address())).hasMessageContaining("was started as");
        operator.addMember(moved.name, moved.address());
        moved.hub();
        moved.register("s", "new");
        awaitSameList(List.of(moved, rest.get(0), rest.get(1)), "s", "kept", "new");
    }

    @Test
    void afterALostMajorityTheSurvivorsFolderBeginsANewCluster() throws Exception {
        cluster = start(members("a", "b", "c"));
        Owner owner = cluster.getFirst().register("s", "kept");
        for (TestHub hub : cluster.reversed()) {
            hub.stop();
        }
        TestHub first = new TestHub("x");
        TestHub second = new TestHub("y");

        first.memberOf(List.of(first))
                .set("restore", cluster.getFirst().data.toString())
                .start();
        awaitListening(second.memberOf(List.of(first, second)).set("join", true).launch());
        first.client("operator").addMember("y", second.address());

        second.hub();
        second.as(owner).heartbeat().is(200);
        second.register("s", "new");
        awaitSameList(List.of(first, second), "s", "kept", "new");
    }

    @Test
    void aFolderOfAnotherClusterOrMemberIsRefused() throws Exception {
        cluster = start(members("a", "b", "c"));
        TestHub c = cluster.getLast();
        c.stop();
        cluster.get(1).stop();
        c.data = cluster.get(1).data;
        c.refusesToStart("belongs to the member b=");
        cluster.getFirst().stop();

        cluster.forEach(hub -> hub.data = root.resolve("second " + hub.name));
        start(cluster);
        c.stop();
        c.data = root.resolve("c");
        c.refusesToStart("belongs to another cluster");
    }

    @Test
    void overTlsOnlyACertificateThatNamesAMembersHostIsLetIn() throws Exception {
        Certificates authority = closing(new Certificates());
        cluster = members("a", "b");
        Certificates.Issued member = authority.issue("127.0.0.1");
        cluster.forEach(hub -> hub.set("cluster_tls", "required", "public_tls", "off", "control_tls", "off")
                .set(
                        "tls_ca_file",
                        member.ca().toString(),
                        "tls_cert_file",
                        member.cert().toString(),
                        "tls_key_file",
                        member.key().toString()));
        start(cluster).getLast().register("s", "a");
        awaitSameList(cluster, "s", "a");

        assertThat(describe(member, TlsMode.REQUIRED)).isNotEmpty();
        assertThatThrownBy(() -> describe(authority.issue("orders.example", "192.0.2.1"), TlsMode.REQUIRED))
                .hasMessageContaining("names no host");
        assertThatThrownBy(() -> describe(member, TlsMode.OFF)).isInstanceOf(ExecutionException.class);
        Certificates.Issued stranger = closing(new Certificates()).issue("127.0.0.1");
        assertThatThrownBy(() -> describe(
                        new Certificates.Issued(member.ca(), stranger.cert(), stranger.key()), TlsMode.REQUIRED))
                .isInstanceOf(ExecutionException.class);
    }

    private byte[] describe(Certificates.Issued as, TlsMode mode) throws Exception {
        Tls tls = Tls.fromFiles(as.ca(), as.cert(), as.key());
        try (MemberClient client =
                new MemberClient(new ListenerConfig(Setting.CLUSTER_PORT, "127.0.0.1", 0, mode, tls))) {
            return client.describe(cluster.getFirst().address(), Duration.ofSeconds(30))
                    .get();
        }
    }

    @Test
    void aMemberThatStoppedWhileItsFolderWasBeingGivenToTheClusterStarts() throws Exception {
        cluster = members("a");
        TestHub only = cluster.getFirst();
        DataFolder.open(Optional.of(only.data), "a", only.address()).close();
        Files.createDirectories(
                only.data.resolve("raft").resolve(UUID.randomUUID().toString()).resolve("current"));

        only.start().register("s", "a");
    }

    @Test
    void aMemberThatLosesItsMajorityWhileItsNodeStartsWaitsForIt() throws Exception {
        cluster = start(members("a", "b"));
        TestHub returning = cluster.getFirst();
        TestHub other = cluster.getLast();
        returning.stop();
        CompletableFuture<Boolean> nodeStarts = new CompletableFuture<>();
        CompletableFuture<Boolean> majorityLost = new CompletableFuture<>();
        returning.launch(
                returning.set("step_timeout_ms", 500, "node_port", 0).builder().nodeTransport(() -> {
                    if (!Ports.isFree(returning.open.number())) {
                        nodeStarts.complete(true);
                        majorityLost.join();
                    }
                    return secondTransport();
                }));
        nodeStarts.get(60, SECONDS);
        other.stop();
        majorityLost.complete(true);

        soon().during(Duration.ofSeconds(2)).until(returning::isStarting);
        other.start();
        String ownEntry =
                "/v1/peers/instance/" + returning.hub().node().orElseThrow().instanceId();
        soon().until(() -> other.open.get(ownEntry).status() == 200);
    }

    private static Transport secondTransport() {
        Transport tcp = TcpTransport.builder().bind("127.0.0.1", 0).build();
        return (Transport) Proxy.newProxyInstance(
                Transport.class.getClassLoader(),
                new Class<?>[] {Transport.class},
                (proxy, method, arguments) ->
                        method.getName().equals("key") ? "second" : method.invoke(tcp, arguments));
    }

    @Test
    void aClusterPortInUseIsNamedAndEndsNoProcess() throws Exception {
        TestHub hub = members("a").getFirst();
        try (ServerSocket taken = new ServerSocket(hub.clusterPort, 1, InetAddress.getLoopbackAddress())) {
            assertThatThrownBy(hub.builder()::serve).hasMessageContainingAll("already in use", "--cluster-port");
        }
        hub.start().register("s", "a");
    }
}
