package dev.muster.tests.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.tests.servers.Child;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.Line;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class ServeTest extends CliFixture {
    @Test
    void theCurlLineItPrintsWorksWithATokenTooAndSigtermIsASuccess() throws Exception {
        Path token = file("it's a token", "\uFEFFs3cret\r\naccept other\r\n");
        Child hubProcess = serve("--token-file", token);
        assertThat(hubProcess.out()).anyMatch(line -> line.endsWith(uri())).noneMatch(line -> line.contains("s3cret"));
        assertThat(closing(Child.start(List.of("sh", "-c", hubProcess.out().getLast()), Map.of()))
                        .awaitExit())
                .isZero();
        assertThat(listedIds("greeter")).containsExactly("127.0.0.1:12000");

        assertThat(fail(1, "register", "s", "a:1")).contains("--token-file");
        environment.put("MUSTER_TOKEN_FILE", token.toString());
        muster("register", "s", "a:1").awaitLine("registered");
        assertThat(hubProcess.signal("TERM").awaitExit()).isZero();
        // Nothing renews what curl registered, so on a slow machine it has expired by now.
        assertThat(hubProcess.err())
                .filteredOn(line -> !line.matches(".* Removed 127.0.0.1:12000 in greeter .*: expired"))
                .satisfiesExactly(
                        line -> assertThat(line).contains("keeps its state in"),
                        line -> assertThat(line).contains("INFO Registrations - Registered 127.0.0.1:12000 in greeter"),
                        line -> assertThat(line).contains("INFO Registrations - Registered a:1 in s"));
    }

    @Test
    void flagsBeatTheEnvironmentWhichBeatsTheFile() throws Exception {
        Path config = file(
                "hub.yaml", "\uFEFF# Ports.\r\nserver:\r\n  public_port: 1\r\n  control_port: 2\r\n  ttl_ms: 3000\r\n");
        environment.putAll(Map.of("MUSTER_PUBLIC_PORT", "3", "MUSTER_CONTROL_PORT", "" + control.number()));
        environment.put("MUSTER_ALLOWED_HOSTS", "a.example,b.example");
        muster("serve", "--config", config, "--public-port", open.number(), "--node-port", "off")
                .awaitLine("curl");
        assertThat(open.get("/v1/hub").text())
                .contains(
                        "\"control_port\":" + control.number(), "\"renew_after_ms\":1000", "\"velo_instance_id\":null");
        closing(new Line(open))
                .send("GET /v1/health HTTP/1.1\r\nHost: b.example\r\n\r\n")
                .answer()
                .is(200);
    }

    @Test
    void theVariablesThatAnOrchestratorSetsForServicesOfOurNameChangeNothing() throws Exception {
        for (String service :
                List.of("", "_PUBLIC", "_CONTROL", "_NODE", "_REGISTRY", "_CONFIG", "_STORE", "_TLS", "_CLUSTER")) {
            String name = "MUSTER" + service;
            environment.put(name + "_NAME", "/app/muster");
            environment.put(name + "_SERVICE_HOST", "192.0.2.9");
            environment.put(name + "_SERVICE_PORT", "1337");
            environment.put(name + "_SERVICE_PORT_HTTP", "1337");
            environment.put(name + "_PORT", "tcp://192.0.2.9:1337");
            environment.put(name + "_PORT_1337_TCP", "tcp://192.0.2.9:1337");
            environment.put(name + "_PORT_1337_TCP_ADDR", "192.0.2.9");
            environment.put(name + "_PORT_1337_TCP_PORT", "1337");
            environment.put(name + "_PORT_1337_TCP_PROTO", "tcp");
        }
        environment.put("MUSTER_NODE_PORT", "udp://[2001:db8::9]:7337");
        Path config = file(
                "hub.yaml", "server: {public_port: %d, control_port: %d}".formatted(open.number(), control.number()));

        muster("serve", "--config", config).awaitLine("curl");
        plain("s", "'host':'a','port':1,'ttl_ms':600000");

        assertThat(run("resolve", "s")).singleElement().asString().contains("a:1");
        environment.put("MUSTER_PUBLIC_PORT", "http://192.0.2.9:1337");
        assertThat(fail(2, "serve")).contains("MUSTER_PUBLIC_PORT", "a whole number");
    }

    @Test
    void aWrongConfigExitsTwoBeforeAPortIsTriedAndATakenPortSaysWhatToDo() throws Exception {
        start();
        environment.put("MUSTER_PUBLIC_PORT", "" + open.number());
        environment.put("MUSTER_CONTROL_PORT", "0");
        assertThat(fail(2, "serve", "--config", file("a.json", "{\"server\": {\"ttl_msec\": 1}}")))
                .contains("a.json", "ttl_msec", "did you mean");
        assertThat(fail(2, "serve", "--config", file("b.yml", "server:\n  ttl_ms: 1\n  ttl_ms: 2\n")))
                .contains("ttl_ms", "line 3");
        assertThat(fail(2, "serve", "--config", folder.resolve("absent"))).contains("no such file");
        assertThat(fail(2, "serve", "--control-port", "70000")).contains("--control-port");
        assertThat(fail(2, "serve", "--bind", "0.0.0.0")).contains("--token-file", "--insecure");
        assertThat(fail(1, "serve")).contains(open.number() + " is already in use", "--public-port");
    }

    @Test
    @Tag("long")
    void aPauseOfTheHubEvictsNobody() throws Exception {
        Child hubProcess = serve();
        List<Hold.Status> statuses = new CopyOnWriteArrayList<>();
        Duration ttl = Duration.ofSeconds(3);
        Hold hold = closing(Hold.builder(client(), "s", Endpoint.parse("a:1"))
                .ttl(ttl)
                .withdrawalDelay(Duration.ZERO)
                .onStatus(statuses::add)
                .start());
        Events events = closing(open.events("/v1/services/s/endpoints/watch"));
        events.next("snapshot");
        plain("s", "'host':'silent','port':1,'ttl_ms':3000");
        events.next("change");

        hubProcess.signal("STOP");
        await().during(ttl).until(() -> hold.status() == Hold.Status.LOST);
        hubProcess.signal("CONT");

        await().until(() -> hold.status() == Hold.Status.LISTED);
        assertThat(listedIds("s")).containsExactly("a:1", "silent:1");
        assertThat(events.next("change").get("removed").toString()).isEqualTo("[\"silent:1\"]");
    }

    @Test
    void aWatchRidesOutAKilledHub() throws Exception {
        Child hubProcess = serve();
        muster("register", "s", "a:1", "--ttl", "3s").awaitLine("registered");
        Child watch = muster("watch", "s", "--json");
        long revision = Answer.parse(watch.awaitLine("CURRENT")).get("revision").asLong();
        hubProcess.signal("KILL").awaitExit();
        watch.awaitLine("STALE");
        serve();
        assertThat(Answer.parse(watch.awaitLine("CURRENT")).get("revision").asLong())
                .isGreaterThan(revision);
        assertThat(watch.out()).allMatch(line -> line.contains("\"id\":\"a:1\""));
    }
}
