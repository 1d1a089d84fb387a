package dev.muster.tests.frontends;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Libraries;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.support.Port;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Spring Cloud's own starters, as processes. */
@Tag("long")
@Timeout(Libraries.TIMEOUT_SECONDS)
class SpringClientsTest extends FrontendFixture {
    private static final Duration SLOW = Duration.ofMinutes(3);

    /** The hosts keep the test on loopback, and the intervals keep it short. */
    private static final List<String> COMMON = List.of(
            "spring.cloud.loadbalancer.cache.ttl=1s",
            "management.endpoints.web.exposure.include=health,serviceregistry",
            "eureka.instance.hostname=127.0.0.1",
            "eureka.client.registry-fetch-interval-seconds=1",
            "eureka.instance.lease-renewal-interval-in-seconds=1",
            "spring.cloud.consul.discovery.hostname=127.0.0.1",
            "spring.cloud.consul.discovery.health-check-interval=1s");

    SpringClientsTest() {
        super("consul", "eureka");
    }

    private Child start(String starter, Port port, String... properties) throws Exception {
        return closing(SpringApps.start(
                starter,
                port,
                Stream.concat(COMMON.stream(), Stream.of(properties)).toArray(String[]::new)));
    }

    @Test
    void anApplicationOnEachStarterCallsTheOtherAndANativeProvider() throws Exception {
        startEmpty();
        register(
                "native",
                "127.0.0.1:" + closing(new TextServer(() -> 200, "native")).port());
        Map<String, Port> ports = Map.of("on-eureka", new Port(Ports.free()), "on-consul", new Port(Ports.free()));
        List<Child> apps = List.of(
                start(
                        "netflix-eureka-client",
                        ports.get("on-eureka"),
                        "spring.application.name=on-eureka",
                        "eureka.client.service-url.defaultZone=http://127.0.0.1:" + eureka.number() + "/eureka/"),
                start(
                        "consul-discovery",
                        ports.get("on-consul"),
                        "spring.application.name=on-consul",
                        "spring.cloud.consul.host=127.0.0.1",
                        "spring.cloud.consul.port=" + consul.number()));
        for (Child app : apps) {
            await().atMost(SLOW)
                    .until(() ->
                            !app.isAlive() || app.out().stream().anyMatch(line -> line.contains("Started SpringApp")));
            assertThat(app.isAlive()).as("%s", app).isTrue();
        }

        for (Port caller : ports.values()) {
            for (String service : List.of("on-eureka", "on-consul", "native")) {
                await().pollInterval(Duration.ofMillis(200))
                        .untilAsserted(
                                () -> assertThat(caller.get("/call/" + service).text())
                                        .as("%s", apps)
                                        .isEqualTo(service));
            }
            caller.get("/actuator/health").is(200);
        }
        assertThat(callers("native")).containsExactlyInAnyOrder("eureka polling", "consul polling");

        // What a pre-stop hook does.
        ports.forEach((name, port) -> {
            assertThat(port.post("/actuator/serviceregistry", "{'status':'OUT_OF_SERVICE'}")
                            .status())
                    .isBetween(200, 204);
            assertThat(listedIds(name)).isEmpty();
        });
        await().untilAsserted(() -> ports.values()
                .forEach(port ->
                        assertThat(port.get("/actuator/serviceregistry").text()).contains("OUT_OF_SERVICE")));
        for (Child app : apps) {
            app.signal("TERM");
        }
        for (Child app : apps) {
            app.awaitExit(SLOW);
        }
        assertThat(consul.get("/v1/agent/services").json()).isEmpty();
        fetch(eureka, "apps/on-eureka").is(404);
    }
}
