package dev.muster.tests.etcd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Update;
import dev.muster.hub.client.HubClient;
import dev.muster.node.InstanceId;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Fleet;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.HubProcess;
import dev.muster.tests.support.Owner;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Hubs in real processes on one etcd prefix. */
class TakeoverTest extends HubFixture {
    private static final Duration TTL = Duration.ofSeconds(3);

    private final HubProcess first = new HubProcess();
    private final HubProcess second = new HubProcess();
    private EtcdCluster etcd;

    int members() {
        return 1;
    }

    @BeforeEach
    void startEtcd() {
        etcd = closing(EtcdCluster.start(members()));
        closing(first);
        closing(second);
    }

    private static Object[] on(String hosts, Object... more) {
        return Stream.concat(Stream.of("--store", "etcd://" + hosts + "/hub?lock_ttl=3s"), Stream.of(more))
                .toArray();
    }

    @Test
    void afterAKillTheSameCommandAnswersFirstWithEverything() throws Exception {
        first.start(on(etcd.hosts())).awaitReady();
        Owner peer = new Owner(first.control, InstanceId.random().toString(), null)
                .register("{'services':['kept','dropped']}");
        peer.membership("PUT", "joined").is(204);
        peer.membership("DELETE", "dropped").is(204);
        first.control
                .post(
                        "/v1/services/kept/endpoints",
                        "{'host':'10.0.0.1','port':80,'weight':7,'metadata':{'zone':'a'},'ttl_ms':600000}")
                .is(200);
        HubClient client = closing(HubClient.connect(HubProcess.uri(first)));
        client.deregister(client.register("gone", Endpoint.parse("10.0.0.2:80"), Duration.ofMinutes(10)));
        Update before = client.resolve("kept");

        first.process().signal("KILL").awaitExit();
        first.start(on(etcd.hosts()));

        Update after = await().pollInterval(Duration.ofMillis(1))
                .ignoreExceptions()
                .until(() -> client.resolve("kept"), update -> true);
        assertThat(after.endpoints()).isEqualTo(before.endpoints()).hasSize(2);
        assertThat(after.generation()).isEqualTo(before.generation());
        assertThat(after.revision()).isGreaterThan(before.revision());
        assertThat(client.services()).containsExactly("joined", "kept");
        assertThat(client.peers()).as("two registrants and one hub").hasSize(3);
        assertThat(client.status().store()).isEqualTo("etcd");
        peer.heartbeat().isError(409, "recovered");
        peer.register().heartbeat().is(200);
        assertThat(etcd.ctl("get", "--prefix", "/hub/")).doesNotContain(peer.credential());
    }

    @Test
    @Tag("long")
    void aStandbyTakesOverUnnoticedAfterAKillAndAfterACleanStop() throws Exception {
        first.start(on(etcd.hosts(), "--standby")).awaitReady();
        second.start(on(etcd.hosts(), "--standby")).awaitStandingBy();
        assertThat(Ports.isFree(second.open.number()) && Ports.isFree(second.control.number()))
                .isTrue();
        Fleet fleet = closing(new Fleet(HubProcess.uri(second, first), TTL));

        first.process().signal("KILL").awaitExit();
        fleet.add("after the kill");
        first.start(on(etcd.hosts(), "--standby")).awaitStandingBy();
        fleet.assertUnharmed();

        assertThat(second.process().signal("TERM").awaitExit()).isZero();
        fleet.add("after the stop");
        second.start(on(etcd.hosts(), "--standby")).awaitStandingBy();
        fleet.assertUnharmed();

        assertThat(second.process().signal("TERM").awaitExit())
                .as("a standby stops too")
                .isZero();
    }

    @Test
    @Tag("long")
    void aHubThatIsCutOffFromEtcdGivesWayAndAcceptsNothingOnceItsSuccessorServes() throws Exception {
        List<FaultProxy> proxies = etcd.members().stream()
                .map(member -> closing(new FaultProxy(member.port())))
                .toList();
        first.start(on(proxies.stream()
                        .map(proxy -> "127.0.0.1:" + proxy.port())
                        .collect(Collectors.joining(","))))
                .awaitReady();
        second.start(on(etcd.hosts(), "--standby")).awaitStandingBy();
        Fleet fleet = closing(new Fleet(HubProcess.uri(first, second), TTL));
        Owner owner = new Owner(first.control, InstanceId.random().toString(), null).register();

        proxies.forEach(proxy -> proxy.blackHole(true));
        await().ignoreExceptions().until(() -> second.open.get("/v1/health").status() > 0);

        owner.heartbeat().isError(503, "unavailable");
        owner.lookUp().is(200);
        fleet.add("after the cut");
        fleet.assertUnharmed();
        proxies.forEach(proxy -> proxy.blackHole(false));
        assertThat(first.process().awaitExit()).isOne();
        assertThat(first.process().err())
                .anyMatch(line -> line.contains("lost the prefix"))
                .noneMatch(line -> line.contains("stop failed"));
    }

    @Test
    @Tag("long")
    void aHubThatWasFrozenAcceptsNothingWhenItWakes() throws Exception {
        first.start(on(etcd.hosts())).awaitReady();
        second.start(on(etcd.hosts(), "--standby")).awaitStandingBy();
        Owner owner = new Owner(first.control, InstanceId.random().toString(), null).register();
        first.process().signal("STOP");
        second.awaitReady();

        try (Socket waiting = first.control.open("POST /v1/instances/" + owner.id()
                + "/heartbeat HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nx-velo-hub-credential: "
                + owner.credential() + "\r\n\r\n")) {
            first.process().signal("CONT");
            assertThat(firstLine(waiting)).doesNotContain("200");
        }
        assertThat(first.process().awaitExit()).isOne();
    }

    private static String firstLine(Socket socket) {
        try {
            return requireNonNullElse(
                    new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine(), "");
        } catch (IOException reset) {
            return "";
        }
    }
}
