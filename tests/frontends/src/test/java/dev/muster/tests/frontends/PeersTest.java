package dev.muster.tests.frontends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.ConsulAgents;
import dev.muster.tests.servers.Libraries;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Port;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import tools.jackson.databind.JsonNode;

/** Sends the hub and the real server the same requests, and compares what a client reads from the answers. */
@Tag("long")
@Timeout(Libraries.TIMEOUT_SECONDS)
class PeersTest extends FrontendFixture {
    private Port peer;
    private Port own;

    PeersTest() {
        super("consul", "eureka", "dns");
    }

    private void both(String method, String path, String body) {
        String[] type = {"content-type", body == null ? null : "application/json"};
        assertThat(own.send(method, path, body, type).status())
                .as("%s %s", method, path)
                .isEqualTo(peer.send(method, path, body, type).status());
    }

    /** A real server's reads trail its writes a little. */
    private void same(String path, String... fields) {
        Function<Port, List<Object>> read = port -> {
            Answer answer = port.get(path, "accept", "application/json");
            if (answer.status() != 200) {
                return List.of(answer.status());
            }
            // The hub has no addresses for a WAN, which would repeat each port.
            JsonNode json = Answer.parse(
                    answer.text().replaceAll("(?s)\"TaggedAddresses\": ?\\{\\s*\"lan_ipv4\": ?\\{.*?}\\s*},", ""));
            return Stream.of(fields)
                    .<Object>map(field -> json.findValues(field).stream()
                            .map(JsonNode::toString)
                            .sorted()
                            .toList())
                    .toList();
        };
        await().untilAsserted(() -> assertThat(read.apply(own)).as(path).isEqualTo(read.apply(peer)));
    }

    @Test
    void consul() throws Exception {
        startEmpty();
        ConsulAgents real = closing(ConsulAgents.start(1));
        peer = new Port(real.agents().getFirst().port());
        own = consul;
        String details =
                "'Address':'10.0.0.1','Tags':['a','B'],'Weights':{'Passing':3,'Warning':2},'Meta':{'zone':'z'},";
        both(
                "PUT",
                "/v1/agent/service/register",
                consulService("web", "w1", 81, details + "'Check':{'TTL':'1h','Notes':'n'}"));
        both(
                "PUT",
                "/v1/agent/service/register",
                consulService(
                        "web",
                        "w2",
                        82,
                        details + "'Checks':[{'TTL':'1h','Status':'passing'},{'TTL':'1h','Status':'warning'}]"));
        both("PUT", "/v1/agent/service/register", "{'Port':1}");
        for (String step : List.of(
                "check/warn/service:w1?note=slow",
                "check/pass/service:w2:2",
                "check/fail/service:w1?note=gone",
                "service/deregister/w1")) {
            same(
                    "/v1/health/checks/web",
                    "CheckID",
                    "Name",
                    "Status",
                    "Notes",
                    "Output",
                    "ServiceID",
                    "ServiceName",
                    "ServiceTags",
                    "Type");
            same("/v1/agent/checks", "CheckID", "Status", "ServiceID");
            same("/v1/agent/services", "ID", "Service", "Tags", "Port", "Meta", "Weights");
            same(
                    "/v1/catalog/service/WEB?tag=b",
                    "ServiceID",
                    "ServiceName",
                    "ServiceAddress",
                    "ServicePort",
                    "ServiceTags",
                    "ServiceMeta",
                    "ServiceWeights");
            same("/v1/health/service/web?passing", "Port", "Tags", "Weights");
            same("/v1/health/service/web?passing=false", "Port");
            for (String question :
                    List.of("web.service.consul A", "_web._a.service.consul SRV", "c.web.service.consul A")) {
                await().untilAsserted(() -> assertThat(dig(dns.number(), question))
                        .containsExactlyInAnyOrderElementsOf(dig(real.dnsPort(), question)));
            }
            both("PUT", "/v1/agent/" + step, null);
        }
        both("PUT", "/v1/agent/service/maintenance/w2?enable=true&reason=why", null);
        same("/v1/health/checks/web", "CheckID", "Name", "Status", "Notes");
        same("/v1/health/service/web?passing", "Port");
        both("PUT", "/v1/agent/service/maintenance/other?enable=true", null);
        both("PUT", "/v1/agent/service/maintenance/w2", null);
        Stream.of(
                        "health/service/other",
                        "health/service/web?dc=other",
                        "health/service/web?wait=x",
                        "health/service/web?passing=x",
                        "agent/service/register")
                .forEach(route -> both("GET", "/v1/" + route, null));
    }

    private static List<String> dig(int port, String question) throws InterruptedException {
        return run(
                Programs.find("dig", "dig"),
                "-r",
                "@127.0.0.1",
                "-p",
                port,
                "+short",
                List.of(question.split(" ", -1)));
    }

    @Test
    void eureka() throws Exception {
        startEmpty();
        peer = new Port(Ports.free());
        own = eureka;
        Child real = closing(SpringApps.start(
                "netflix-eureka-server",
                peer,
                "spring.main.sources=org.springframework.cloud.netflix.eureka.server.EurekaServerMarkerConfiguration",
                "eureka.instance.hostname=127.0.0.1",
                "eureka.client.register-with-eureka=false",
                "eureka.client.fetch-registry=false",
                "eureka.client.service-url.defaultZone=http://127.0.0.1:" + peer.number() + "/eureka/",
                "eureka.server.use-read-only-response-cache=false",
                "eureka.dashboard.enabled=false"));
        await().atMost(Duration.ofMinutes(3))
                .until(() -> !real.isAlive()
                        || real.out().stream().anyMatch(line -> line.contains("Started Eureka Server")));
        await().ignoreExceptions()
                .untilAsserted(() ->
                        assertThat(fetch(peer, "apps").status()).as("%s", real).isEqualTo(200));

        String more =
                "'lastDirtyTimestamp':'10','metadata':{'weight':'3'},'leaseInfo':{'durationInSecs':3600},'homePageUrl':'http://10.0.0.7/'";
        String instance = "/eureka/apps/WEB/a:1";
        List<Runnable> steps = List.of(
                () -> both("POST", "/eureka/apps/WEB", eurekaInstance("WEB", "a:1", "STARTING", more)),
                () -> both("POST", "/eureka/apps/DB", eurekaInstance("DB", "b", "UP", more)),
                () -> both("POST", "/eureka/apps/WEB", eurekaInstance("WEB", "a:1", "UP", more)),
                () -> both("POST", "/eureka/apps/WEB", eurekaInstance("WEB", "a:1", "OUT_OF_SERVICE", more)),
                () -> both("POST", "/eureka/apps/WEB", eurekaInstance("DB", "c", "UP", more)),
                () -> both("PUT", instance + "?status=UP&lastDirtyTimestamp=10", null),
                () -> both("PUT", instance + "?status=UP&lastDirtyTimestamp=11", null),
                () -> both("PUT", instance + "/metadata?zone=z", null),
                () -> both("PUT", instance + "/status?value=OUT_OF_SERVICE", null),
                () -> both("POST", "/eureka/apps/WEB", eurekaInstance("WEB", "a:1", "UP", more)),
                () -> both("DELETE", instance + "/status?value=UP", null),
                () -> both("DELETE", instance + "/status", null),
                () -> both("PUT", instance + "/status?value=DOWN", null),
                () -> both("DELETE", instance + "/status", null),
                () -> both("PUT", instance, null),
                () -> both("DELETE", instance, null),
                () -> both("DELETE", instance, null),
                () -> both("PUT", instance + "/status?value=UP", null));
        for (Runnable step : steps) {
            step.run();
            for (String path : List.of("/eureka/apps", instance, "/eureka/instances/b")) {
                same(
                        path,
                        "apps__hashcode",
                        "instanceId",
                        "app",
                        "hostName",
                        "ipAddr",
                        "status",
                        "overriddenStatus",
                        "port",
                        "securePort",
                        "dataCenterInfo",
                        "durationInSecs",
                        "zone",
                        "weight",
                        "vipAddress",
                        "homePageUrl");
            }
            same("/eureka/apps/delta", "apps__hashcode");
        }
    }
}
