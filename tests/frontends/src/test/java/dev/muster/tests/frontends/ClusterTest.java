package dev.muster.tests.frontends;

import static dev.muster.tests.frontends.AdsClient.ASSIGNMENTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.frontends.consul.ConsulFrontend;
import dev.muster.frontends.dns.DnsFrontend;
import dev.muster.frontends.eureka.EurekaFrontend;
import dev.muster.frontends.xds.XdsFrontend;
import dev.muster.hub.client.HubClient;
import dev.muster.hub.server.Hub;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Port;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The frontends on the stores that last. */
class ClusterTest extends FrontendFixture {
    @TempDir
    Path folder;

    ClusterTest() {
        config = XdsFrontend.onPort(
                DnsFrontend.onPort(ConsulFrontend.onPort(EurekaFrontend.onPort(config, 0), 0), 0), 0);
    }

    private static Port port(Hub hub, String protocol) {
        return new Port(hub.frontendAddresses().get(protocol).getPort());
    }

    private static List<Integer> ports(Hub hub) {
        return port(hub, "consul").get("/v1/health/service/web?passing").is(200).json().findValues("Port").stream()
                .map(JsonNode::asInt)
                .sorted()
                .toList();
    }

    @Test
    @Tag("long")
    void everyHubServesAndRegistrationsChecksAndCallersSurviveAnElection() throws Exception {
        List<Hub> hubs = new ArrayList<>(startCluster());
        Hub leader = hubs.remove("abc".indexOf(open.get("/v1/cluster").field("leader")));
        Port consul = port(hubs.getFirst(), "consul");
        AtomicInteger health = new AtomicInteger(200);
        int checked = closing(new TextServer(health::get, "")).port();
        put(port(leader, "consul"), "/v1/agent/service/register", consulService("web", "c", 81, "'Check':{'TTL':'1h'}"))
                .is(200);
        put(consul, "/v1/agent/check/pass/service:c", null).is(200);
        put(
                        consul,
                        "/v1/agent/service/register",
                        consulService(
                                "web", "h", 82, "'Check':{'HTTP':'http://127.0.0.1:" + checked + "','Interval':'1s'}"))
                .is(200);
        port(leader, "eureka")
                .post("/eureka/apps/WEB", eurekaInstance("WEB", "e", "UP", "'leaseInfo':{'durationInSecs':3600}"))
                .is(204);
        await().until(() -> ports(hubs.getLast()).size() == 3);
        AdsClient before = closing(new AdsClient(port(leader, "xds").number())).subscribe(ASSIGNMENTS, "web");
        String version = before.ack(before.next()).getVersionInfo();

        leader.close();
        for (Hub member : hubs) {
            await().untilAsserted(() ->
                    put(port(member, "eureka"), "/eureka/apps/WEB/e", null).is(200));
            await().untilAsserted(() -> assertThat(ports(member)).containsExactly(81, 82, 8080));
            assertThat(run(
                            Programs.find("dig", "dig"),
                            "-r",
                            "@127.0.0.1",
                            "-p",
                            port(member, "dns").number(),
                            "+short",
                            "web.muster",
                            "SRV"))
                    .hasSize(3);
        }
        AdsClient after =
                closing(new AdsClient(port(hubs.getLast(), "xds").number())).resume(version, ASSIGNMENTS, "web");
        assertThat(AdsClient.addresses(after.ack(after.next()))).hasSize(3);
        assertThat(closing(HubClient.connect(hubs.getFirst().uri()))
                        .operator()
                        .callers("web")
                        .callers())
                .extracting(caller -> caller.protocol())
                .containsExactlyInAnyOrder("xds", "consul", "dns");
        health.set(500);
        assertThat(AdsClient.addresses(after.next())).hasSize(2);
    }

    @Test
    @Tag("long")
    void registrationsAndTheirTimersSurviveARestartOnEtcd() {
        set("store", "etcd://" + closing(EtcdCluster.start(1)).hosts());
        startEmpty();
        put(
                        port(hub, "consul"),
                        "/v1/agent/service/register",
                        consulService("web", "c", 81, "'Check':{'TTL':'1h','Status':'passing'}"))
                .is(200);
        port(hub, "eureka")
                .post("/eureka/apps/WEB", eurekaInstance("WEB", "e", "UP", ""))
                .is(204);
        hub.close();

        startEmpty();
        stays(() -> ports(hub).equals(List.of(81, 8080)));
        put(port(hub, "eureka"), "/eureka/apps/WEB/e", null).is(200);
    }

    /** Every later release must open this folder whole. It has a snapshot of format 2, and a log after that. */
    @Test
    void aFolderWithEachFrontendsRegistrationsAndCallersOpens() throws Exception {
        Path stored = Path.of("src/test/resources/folder-v2");
        try (Stream<Path> files = Files.walk(stored)) {
            for (Path file : files.toList()) {
                Files.copy(
                        file,
                        folder.resolve("data").resolve(stored.relativize(file).toString()));
            }
        }
        set("data", folder.resolve("data").toString());
        startEmpty();

        assertThat(callers("in-snapshot"))
                .map(caller -> caller.replaceFirst(" .*", ""))
                .containsExactlyInAnyOrder("xds", "consul");
        assertThat(callers("in-log"))
                .map(caller -> caller.replaceFirst(" .*", ""))
                .containsExactlyInAnyOrder("xds", "consul");
        JsonNode expected = Answer.parse(Files.readString(Path.of("src/test/resources/contents-v2.json")));
        for (String service : List.of("in-snapshot", "in-log")) {
            assertThat(port(hub, "consul").get("/v1/health/service/" + service).json())
                    .isEqualTo(expected.get(service).get("consul"));
            assertThat(fetch(port(hub, "eureka"), "apps/" + service).json())
                    .isEqualTo(expected.get(service).get("eureka"));
            put(port(hub, "consul"), "/v1/agent/check/pass/service:" + service, null)
                    .is(200);
        }
    }
}
