package dev.muster.tests.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Pick;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Docs;
import dev.muster.tests.support.Port;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A server that knows nothing of Muster, found by curl and by Prometheus with the configuration in the docs. */
@Tag("long")
class ForeignServerTest extends CliFixture {
    private String curl(String path) throws InterruptedException {
        Child curl = closing(Child.start(
                List.of("curl", "-fsS", "--noproxy", "*", "http://127.0.0.1:" + open.number() + path), Map.of()));
        assertThat(curl.awaitExit()).isZero();
        return String.join("\n", curl.out());
    }

    private Port startPrometheus() throws Exception {
        String config = Docs.blocks("docs/monitoring.md", "yaml").getFirst().replace("1337", "" + open.number());
        Port port = new Port(Ports.free());
        closing(Child.start(
                List.of(
                        Programs.find("prometheus", "prometheus"),
                        "--config.file=" + file("prometheus.yml", "global: {scrape_interval: 1s}\n" + config),
                        "--storage.tsdb.path=" + folder.resolve("data"),
                        "--web.listen-address=127.0.0.1:" + port.number()),
                Map.of()));
        await().ignoreExceptions().untilAsserted(() -> port.get("/-/ready").is(200));
        return port;
    }

    private static JsonNode query(Port prometheus, String expression) {
        return Answer.parse(prometheus
                        .get("/api/v1/query?query=" + URLEncoder.encode(expression, UTF_8))
                        .text())
                .at("/data/result");
    }

    @Test
    void aWrappedPythonServerIsOnEveryRouteAndIsWithdrawnBeforeItIsSignalled() throws Exception {
        Child hubProcess = serve();
        Port python = new Port(Ports.free());
        String address = "127.0.0.1:" + python.number();
        file("metrics.txt", "python_answer 42\n");
        Child wrapper = muster(
                "register",
                "files",
                address,
                "--meta",
                "metrics=/metrics.txt",
                "--meta",
                "zone=a",
                "--",
                "python3",
                "-m",
                "http.server",
                "--bind",
                "127.0.0.1",
                "--directory",
                folder,
                python.number());
        await().until(() -> listedIds("files").size() == 1);

        for (String path : List.of("services/files/endpoints", "endpoints", "prometheus/targets", "status")) {
            assertThat(curl("/v1/" + path)).contains(address);
        }
        assertThat(curl("/v1/services")).contains("files");
        assertThat(Answer.parse(curl("/v1/services/files")).get("instances")).hasSize(1);
        Port prometheus = startPrometheus();
        await().atMost(Duration.ofMinutes(1))
                .until(() ->
                        query(prometheus, "python_answer{service='files',zone='a',instance='" + address + "'} == 42")
                                                .size()
                                        == 1
                                && query(prometheus, "muster_hub_endpoints == 1")
                                                .size()
                                        == 1);

        View view = closing(View.follow(
                        closing(HubClient.builder(uri()).name("a\nreader").connect()), "files"))
                .awaitLoaded(PATIENCE);
        try (Pick pick = view.pick()) {
            wrapper.signal("TERM");
            await().until(() ->
                    !open.get("/v1/status").json().get("withdrawals").isEmpty());
            python.get("/metrics.txt").is(200);
            assertThat(run("status"))
                    .anyMatch(line ->
                            line.matches("  files  " + address + "  has waited \\ds for \"a.*reader at 127.0.0.1\""));
        }
        assertThat(wrapper.awaitExit())
                .as("the status of a Python ended by SIGTERM")
                .isEqualTo(143);
        await().until(() -> prometheus.get("/api/v1/targets").text().lines().noneMatch(line -> line.contains(address)));
        assertThat(run("status")).anyMatch(line -> line.endsWith("- files  " + address + "  withdrew"));
        assertThat(hubProcess.err())
                .filteredOn(line -> line.contains(" Registrations - "))
                .map(line -> line.replaceAll(".* Registrations - | \\(instance .*\\)", ""))
                .containsExactly(
                        "Registered " + address + " in files: new",
                        address + " withdrew from files",
                        "Removed \"" + address + "\": withdrew");
    }
}
