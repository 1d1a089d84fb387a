package dev.muster.tests.backends;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.LeaseExpiredException;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.consul.ConsulRegistries;
import dev.muster.discovery.testkit.Conformance;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.ConsulAgents;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Answer;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConsulBackendTest extends BackendFixture {
    private ConsulAgents consul;

    private String start(int agents, String... settings) {
        consul = closing(ConsulAgents.start(agents, settings));
        return uriOf(0);
    }

    private String uriOf(int agent) {
        return "consul://" + consul.agents().get(agent).address();
    }

    @Test
    void passesTheConformanceCheckAcrossTwoAgents() throws Exception {
        Registry reader = open(start(2));

        Conformance.of(open(uriOf(1)), reader).check();

        assertThat(reader.services()).containsExactly("consul");
    }

    @Test
    @Tag("long")
    void aSuccessorOnAnotherAgentHidesItsPredecessorWhichCannotRemoveIt() {
        Registry first = open(start(2));
        Registry second = open(uriOf(1));
        Lease old = first.register("s", A, TTL);
        assertThat(second.registerIfAbsent("s", A, TTL)).isEmpty();

        Lease successor = second.register("s", A.withWeight(1), TTL);

        assertThat(first.resolve("s").endpoints()).containsExactly(successor.endpoint());
        assertThatThrownBy(() -> first.renew(old)).isInstanceOf(LeaseExpiredException.class);
        first.deregister(old);
        second.renew(successor);
        assertThat(first.resolve("s").endpoints()).containsExactly(successor.endpoint());
        second.deregister(successor);
        assertThat(first.resolve("s").endpoints()).isEmpty();
    }

    @Test
    void ourEndpointsLookNativeOthersResolveThroughUsAndTheFirstFormatOpens() throws Exception {
        HttpClient http = closing(HttpClient.newHttpClient());
        Registry registry = closing(ConsulRegistries.over(http, start(1) + "?datacenter=dc1&reap_after=2m"));
        Supplier<String> log = captureLog();
        String path = "/v1/agent/service/register";
        consul.put(path, fixture("consul-service-v1.json"));
        consul.put("/v1/agent/check/pass/service:s~web-1~3~00112233445566ff", "");
        consul.put(path, "{'Name':'s','Port':81,'Meta':{'v':'2'}}");
        consul.put(
                path,
                "{'Name':'s','ID':'warned','Address':'192.0.2.2','Port':82,'Weights':{'Passing':9,'Warning':3},'Check':{'TTL':'1h','Status':'warning'}}");
        consul.put(path, "{'Name':'s','ID':'failing','Port':83,'Check':{'TTL':'1h'}}");
        consul.put(path, "{'Name':'s','ID':'torn','Address':'not a host','Port':84}");

        assertThat(registry.resolve("s").endpoints())
                .containsExactly(
                        Endpoint.parse("127.0.0.1:81")
                                .withId("agent0/s")
                                .withWeight(1)
                                .withMetadata("v", "2"),
                        Endpoint.parse("192.0.2.2:82").withId("agent0/warned").withWeight(3),
                        STORED);
        assertThat(log.get()).contains("\"torn\" of s is unreadable");

        registry.register("web", STORED, TTL);
        registry.register("plain", A.withMetadata("zone", "a"), TTL);
        assertThat(consul.cli("catalog", "services").lines()).contains("web", "plain");
        assertThat(Answer.parse(consul.get("/v1/catalog/service/web")).get(0).get("ServiceMeta"))
                .isEqualTo(Answer.parse(fixture("consul-service-v1.json")).get("Meta"));
        assertThat(consul.get("/v1/catalog/service/plain").replaceAll("\\s", ""))
                .contains("\"ServiceMeta\":{\"zone\":\"a\"}", "\"Passing\":100", "\"ServicePort\":80");
        assertThat(askDns("plain")).contains("c0000201");
        assertFails(uriOf(0) + "?datacenter=dc2", "not in the datacenter \"dc2\"");
    }

    /** The answer to a query for the service's A records, in hex. */
    private String askDns(String service) throws IOException {
        byte[] query = ("\0\1\1\0\0\1\0\0\0\0\0\0" + (char) service.length() + service + "\7service\6consul\0\0\1\0\1")
                .getBytes(UTF_8);
        try (DatagramSocket socket = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            socket.setSoTimeout(30_000);
            socket.send(new DatagramPacket(query, query.length, InetAddress.getLoopbackAddress(), consul.dnsPort()));
            DatagramPacket answer = new DatagramPacket(new byte[512], 512);
            socket.receive(answer);
            return HexFormat.of().formatHex(answer.getData(), 0, answer.getLength());
        }
    }

    @Test
    @Tag("long")
    void aTokenAndTlsWorkAndMistakesAreNamed(@TempDir Path folder) throws Exception {
        Certificates authority = closing(new Certificates());
        Certificates.Issued own = authority.issue("127.0.0.1");
        int port = Ports.free();
        consul = closing(ConsulAgents.startWithAcls(
                "hunter-root",
                "ports { https = " + port
                        + " } verify_incoming_https = true cert_file = \"%s\" key_file = \"%s\" ca_file = \"%s\""
                                .formatted(own.cert(), own.key(), own.ca())));
        consul.put(
                "/v1/acl/policy",
                "{'Name':'app','Rules':'service_prefix \\'\\' { policy = \\'write\\' } node_prefix \\'\\' { policy = \\'read\\' }'}");
        String token = Answer.parse(consul.put("/v1/acl/token", "{'Policies':[{'Name':'app'}]}"))
                .get("SecretID")
                .asString();
        String uri = "consul://127.0.0.1:" + port + "?" + authority.issue().parameters();

        Conformance.of(open(uri + "&token_file=" + Files.writeString(folder.resolve("token"), token + "\n")))
                .withoutExpiry()
                .check();

        assertFails(uri, "403");
        assertFails(uri + "&token_file=" + Files.writeString(folder.resolve("wrong"), "hunter2"), "ACL not found");
        assertFails("consul://127.0.0.1:" + port + "?tls=true", "TLS with Consul");
    }

    @ParameterizedTest
    @ValueSource(ints = {200, 30})
    @Tag("long")
    void threeHundredWatchesDegradeToPollingAndStarveNoRenewal(int connectionLimit) throws Exception {
        start(1, "limits { http_max_conns_per_client = " + connectionLimit + " }");
        Registry registry = open(uriOf(0) + "?max_watches=300");
        List<Hold.Status> statuses = new CopyOnWriteArrayList<>();
        Duration ttl = Duration.ofSeconds(6);
        closing(Hold.builder(registry, "held", A)
                .ttl(ttl)
                .withdrawalDelay(Duration.ZERO)
                .onStatus(statuses::add)
                .start());

        List<View> views = IntStream.range(0, 300)
                .mapToObj(i -> closing(
                        View.builder(registry, "s" + i).onError(errors::add).follow()))
                .toList();
        for (View view : views) {
            view.awaitLoaded(PATIENCE);
        }
        views.forEach(view -> registry.register(view.service(), A, TTL));

        views.forEach(view -> awaitCurrent(view, A));
        stays(ttl.multipliedBy(2), () -> statuses.equals(List.of(Hold.Status.LISTED)));
    }
}
