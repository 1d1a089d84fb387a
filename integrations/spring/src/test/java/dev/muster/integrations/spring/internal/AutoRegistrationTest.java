package dev.muster.integrations.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

@Tag("long")
class AutoRegistrationTest {
    @AutoClose
    final Apps apps = new Apps();

    @RestController
    static class Relay {
        final CountDownLatch entered = new CountDownLatch(1);
        final CountDownLatch proceed = new CountDownLatch(1);
        private final ApplicationContext context;

        Relay(ApplicationContext context) {
            this.context = context;
        }

        @GetMapping("/relay")
        String relay() throws InterruptedException {
            entered.countDown();
            proceed.await(1, TimeUnit.MINUTES);
            return Apps.get(context, "http://behind/");
        }
    }

    /** Fails the start if the application registers before its runners have ended. */
    static class Runner implements ApplicationRunner {
        private final MusterServiceRegistry listing;
        volatile boolean ran;

        Runner(MusterServiceRegistry listing) {
            this.listing = listing;
        }

        @Override
        public void run(ApplicationArguments arguments) {
            await().during(Duration.ofMillis(300)).until(() -> listing.ownHold().isEmpty());
            ran = true;
        }
    }

    private ConfigurableApplicationContext provider(String registry, List<Class<?>> sources, String... more) {
        return apps.start(
                sources,
                Stream.concat(
                                Stream.of(more),
                                Stream.of(
                                        "muster.registry=" + registry,
                                        "spring.application.name=Greeter",
                                        "spring.main.web-application-type=servlet"))
                        .toArray(String[]::new));
    }

    private static List<Endpoint> awaitListed(Registry registry, int count) {
        return await().atMost(Duration.ofSeconds(30))
                .until(() -> registry.resolve("greeter").endpoints(), list -> list.size() == count);
    }

    private static String url(ApplicationContext app, String path) {
        return "http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port") + path;
    }

    @Test
    void takesItsNamespaceFromTheUri() {
        Hub hub = apps.hub(0);
        provider(hub.uri() + "/staging", List.of());

        awaitListed(apps.keep(Registry.open(hub.uri() + "/staging")), 1);
        assertThat(apps.keep(Registry.open(hub.uri())).services()).isEmpty();
    }

    @Test
    void registersItsRealPortsOnceReadyAndFollowsReadiness() {
        Hub hub = apps.hub(0);
        Registry registry = apps.keep(Registry.open(hub.uri()));
        Certificates.Issued tls = apps.keep(new Certificates()).issue("127.0.0.1");
        var app = provider(
                hub.uri(),
                List.of(Runner.class),
                "management.server.port=0",
                "management.server.address=127.0.0.1",
                "server.ssl.certificate=" + tls.cert(),
                "server.ssl.certificate-private-key=" + tls.key(),
                "spring.cloud.loadbalancer.zone=a",
                "muster.registration.weight=7",
                "muster.registration.metadata.version=2");
        Environment environment = app.getEnvironment();
        assertThat(app.getBean(Runner.class).ran).isTrue();
        assertThat(awaitListed(registry, 1))
                .containsOnly(Endpoint.of("127.0.0.1", environment.getProperty("local.server.port", Integer.class))
                        .withWeight(7)
                        .withMetadata(Map.of(
                                "zone",
                                "a",
                                "version",
                                "2",
                                "secure",
                                "true",
                                "management.port",
                                environment.getProperty("local.management.port"))));

        AvailabilityChangeEvent.publish(app, ReadinessState.REFUSING_TRAFFIC);
        awaitListed(registry, 0);
        AvailabilityChangeEvent.publish(app, ReadinessState.ACCEPTING_TRAFFIC);
        awaitListed(registry, 1);
        app.close();
        assertThat(registry.resolve("greeter").endpoints()).isEmpty();
    }

    @Test
    void startsHealthyWithoutTheRegistryAndRegistersWhenItComes() {
        int port = Ports.free();
        var app = provider(
                "hub://127.0.0.1:" + port,
                List.of(),
                "management.endpoint.health.show-details=always",
                "management.endpoint.health.group.readiness.include=readinessState,muster");
        await().untilAsserted(() -> assertThat(RestClient.create()
                        .get()
                        .uri(url(app, "/actuator/health/readiness"))
                        .retrieve()
                        .body(String.class))
                .contains("LOST"));
        assertThat(RestClient.create()
                        .get()
                        .uri(url(app, "/actuator/health"))
                        .retrieve()
                        .toBodilessEntity()
                        .getStatusCode()
                        .value())
                .isEqualTo(200);
        Registry registry = apps.keep(Registry.open(apps.hub(port).uri()));
        assertThat(awaitListed(registry, 1).getFirst().metadata()).isEmpty();
        app.close();
    }

    @Test
    void healthSaysWhyTheRegistryRefusesIt(@TempDir Path folder) throws Exception {
        Path token = Files.writeString(folder.resolve("token"), "secret");
        HubConfig config = HubConfig.defaults().withPorts(0, 0).with("node_port", "off");
        Hub hub = apps.keep(
                Hub.builder(config.with("token_file", token.toString())).serve());
        var app = provider(hub.uri(), List.of(), "management.endpoint.health.show-details=always");
        await().untilAsserted(() -> assertThat(RestClient.create()
                        .get()
                        .uri(url(app, "/actuator/health"))
                        .retrieve()
                        .body(String.class))
                .contains("\"status\":\"REFUSED\"")
                .containsPattern("\"refusal\":\"[^\"]*token"));
    }

    @Test
    void servesUntilCallersLetGoAndCallsOthersUntilItHasDrained() throws Exception {
        Hub hub = apps.hub(0);
        Registry registry = apps.keep(Registry.open(hub.uri()));
        apps.keep(new Stub("behind")).join(registry, "behind", e -> e);
        var app = provider(
                hub.uri(), List.of(Relay.class, Apps.Caller.class), "muster.registration.withdrawal-timeout=1m");
        Relay relay = app.getBean(Relay.class);
        MusterServiceRegistry listing = app.getBean(MusterServiceRegistry.class);
        String url = url(app, "/relay");
        awaitListed(registry, 1);
        View view = apps.keep(View.follow(registry, "greeter")).awaitLoaded(Duration.ofSeconds(30));
        Pick pick = view.pick();

        var closed = CompletableFuture.runAsync(app::close, Thread::startVirtualThread);
        await().until(() -> view.endpoints().isEmpty());
        var answer = CompletableFuture.supplyAsync(
                () -> RestClient.create().get().uri(url).retrieve().body(String.class), Thread::startVirtualThread);
        assertThat(relay.entered.await(30, TimeUnit.SECONDS)).isTrue();
        pick.close();
        await().atMost(Duration.ofSeconds(30)).until(() -> listing.ownHold().isEmpty());
        relay.proceed.countDown();
        assertThat(answer.get()).isEqualTo("behind");
        closed.get();
    }

    @ParameterizedTest
    @CsvSource({
        "muster.registration.weight=70000,weight must be",
        "spring.application.name=a b,service name",
        "muster.advertise=0.0.0.0,wildcard",
        "muster.registry=zk://127.0.0.1,no backend",
        "muster.regstry=x,muster.regstry",
        "muster.discovery.max-services=0,max-services must"
    })
    void aBadSettingStopsTheStart(String property, String cause) {
        assertThatThrownBy(() -> apps.start(List.of(), property)).hasStackTraceContaining(cause);
    }
}
