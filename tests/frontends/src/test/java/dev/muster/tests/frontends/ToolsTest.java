package dev.muster.tests.frontends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Lease;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.servers.Scratch;
import dev.muster.tests.support.Port;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The consul command, the Python clients and Prometheus, as processes. */
@Tag("long")
class ToolsTest extends FrontendFixture {
    ToolsTest() {
        super("consul", "eureka");
    }

    private String consul(String command, String options) throws InterruptedException {
        List<String> more = options.isEmpty() ? List.of() : List.of(options.split(" ", -1));
        return String.join(
                "\n",
                run(
                        Programs.find("consul", "consul"),
                        List.of(command.split(" ", -1)),
                        "-http-addr=127.0.0.1:" + consul.number(),
                        more));
    }

    @Test
    void theConsulCommandRegistersListsAndMaintains() throws Exception {
        startEmpty();
        register("native", "10.0.0.1:80");
        consul("services register", "-name=web -port=81 -tag=blue");
        assertThat(consul("catalog services", "-tags")).containsPattern("native\\s+web\\s+blue");
        assertThat(consul("catalog nodes", "")).contains("10.0.0.1", "127.0.0.1");
        assertThat(consul("catalog datacenters", "")).isEqualTo("dc1");
        assertThat(consul("watch", "-type=service -service=native")).contains("10.0.0.1");

        consul("maint", "-enable -service=web -reason=patching");
        assertThat(listedIds("web")).isEmpty();
        assertThat(consul("maint", "")).contains("patching");
        consul("maint", "-disable -service=web");
        assertThat(listedIds("web")).hasSize(1);
        consul("services deregister", "-id=web");
        assertThat(listedIds("web")).isEmpty();
    }

    @Test
    void thePythonClientsFindEachOtherAndFollowDeltas() throws Exception {
        startEmpty();
        Child python =
                python(Map.of("NO_PROXY", "*", "no_proxy", "*"), "python_clients.py", consul.number(), eureka.number());
        assertThat(python.awaitLine("consul found")).endsWith("[('10.0.0.2', 81)]");
        awaitFound(python, "by-consul", "[('10.0.0.1', 80)]");
        Lease first = register("native", "10.0.0.3:82");
        awaitFound(python, "native", "[('10.0.0.3', 82)]");
        register("native", "10.0.0.4:82");
        client().deregister(first);
        awaitFound(python, "native", "[('10.0.0.4', 82)]");

        python.send("");
        python.awaitLine("left");
        assertThat(client().services()).containsExactly("native");
    }

    private static void awaitFound(Child python, String application, String expected) {
        await().pollInterval(Duration.ofMillis(100)).untilAsserted(() -> {
            python.send(application.toUpperCase(Locale.ROOT));
            assertThat(python.awaitLine("eureka found")).endsWith(expected);
        });
    }

    @Test
    void prometheusFindsItsTargetsThroughBoth() throws Exception {
        startEmpty();
        String address = "127.0.0.1:" + closing(new TextServer(() -> 200, "")).port();
        register("native", address);
        Scratch folder = closing(new Scratch());
        Path config = folder.write("prometheus.yml", """
                scrape_configs:
                  - {job_name: consul, consul_sd_configs: [{server: '127.0.0.1:%d'}]}
                  - {job_name: eureka, eureka_sd_configs: [{server: 'http://127.0.0.1:%d/eureka'}]}
                """.formatted(consul.number(), eureka.number()));
        Port prometheus = new Port(Ports.free());
        closing(Child.start(
                command(
                        Programs.find("prometheus", "prometheus"),
                        "--config.file=" + config,
                        "--storage.tsdb.path=" + folder.path("data"),
                        "--web.listen-address=127.0.0.1:" + prometheus.number()),
                Map.of()));
        await().atMost(Duration.ofMinutes(1))
                .pollInterval(Duration.ofMillis(200))
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(
                                prometheus.get("/api/v1/targets").is(200).json().findValues("labels"))
                        .map(labels -> labels.get("job").asString())
                        .containsExactlyInAnyOrder("consul", "eureka"));
        assertThat(prometheus.get("/api/v1/targets").json().findValuesAsString("scrapeUrl"))
                .containsOnly("http://" + address + "/metrics");
    }
}
