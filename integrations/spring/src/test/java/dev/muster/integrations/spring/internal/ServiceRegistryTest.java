package dev.muster.integrations.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Registry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.cloud.client.DefaultServiceInstance;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.discovery.event.HeartbeatEvent;
import org.springframework.cloud.client.discovery.event.InstanceRegisteredEvent;
import org.springframework.cloud.client.serviceregistry.Registration;
import org.springframework.cloud.client.serviceregistry.ServiceRegistry;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.event.EventListener;
import org.springframework.http.MediaType;
import org.springframework.web.client.RestClient;

/** What Spring Cloud and the actuator expect of a registry's starter. */
@Tag("long")
class ServiceRegistryTest {
    @AutoClose
    final Apps apps = new Apps();

    static class Listener {
        final List<Object> heard = new CopyOnWriteArrayList<>();

        @EventListener({HeartbeatEvent.class, InstanceRegisteredEvent.class})
        void hear(Object event) {
            heard.add(event.getClass());
        }
    }

    static final class Sidecar extends DefaultServiceInstance implements Registration {
        Sidecar() {
            super("one", "sidecar", "127.0.0.1", 1, false);
        }
    }

    private static String call(ApplicationContext app, String path, String post) {
        String url = "http://127.0.0.1:" + app.getEnvironment().getProperty("local.server.port") + "/actuator/" + path;
        RestClient http = RestClient.create();
        return (post == null
                        ? http.get().uri(url)
                        : http.post()
                                .uri(url)
                                .contentType(MediaType.APPLICATION_JSON)
                                .body(post))
                .retrieve()
                .body(String.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"servlet", "reactive"})
    void theActuatorShowsAndSetsTheStatusWhichOutlastsAChangeOfReadiness(String web) {
        ConfigurableApplicationContext app = apps.start(
                List.of(Apps.InMemory.class, Listener.class),
                "spring.application.name=greeter",
                "spring.main.web-application-type=" + web,
                "spring.main.lazy-initialization=false",
                "server.shutdown=immediate",
                "spring.cloud.service-registry.auto-registration.fail-fast=true",
                "management.endpoints.web.exposure.include=health,serviceregistry",
                "management.endpoint.health.show-details=always");
        Registry registry = app.getBean(Registry.class);
        await().until(() -> app.getBean(Listener.class).heard.contains(InstanceRegisteredEvent.class));
        assertThat(registry.resolve("greeter").endpoints())
                .extracting(Endpoint::port)
                .containsExactly(app.getBean(Registration.class).getPort());
        assertThat(call(app, "serviceregistry", null)).contains("UP");
        assertThat(call(app, "health/muster", null)).contains("\"status\":\"UP\"", "LISTED");

        call(app, "serviceregistry", "{\"status\":\"OUT_OF_SERVICE\"}");
        assertThat(registry.services()).isEmpty();
        AvailabilityChangeEvent.publish(app, ReadinessState.REFUSING_TRAFFIC);
        AvailabilityChangeEvent.publish(app, ReadinessState.ACCEPTING_TRAFFIC);
        await().during(Duration.ofMillis(200)).until(() -> registry.services().isEmpty());
        assertThat(call(app, "serviceregistry", null)).contains("OUT_OF_SERVICE");

        app.getBean(Registration.class).getMetadata().put("added", "later");
        AvailabilityChangeEvent.publish(app, ReadinessState.ACCEPTING_TRAFFIC);
        call(app, "serviceregistry", "{\"status\":\"UP\"}");
        await().untilAsserted(() -> assertThat(registry.resolve("greeter").endpoints())
                .extracting(endpoint -> endpoint.metadata().get("added"))
                .containsExactly("later"));
    }

    @Test
    @SuppressWarnings("unchecked")
    void aRegistrationOfTheUsersOwnIsWarmedUpOnceAndWithdrawnAtTheEnd() {
        ConfigurableApplicationContext app = apps.start(List.of(Apps.InMemory.class), "muster.registration.warm-up=1s");
        ServiceRegistry<Registration> services = app.getBean(ServiceRegistry.class);
        Registry registry = app.getBean(Registry.class);
        Callable<List<Integer>> weights = () -> registry.resolve("sidecar").endpoints().stream()
                .map(Endpoint::weight)
                .toList();
        services.register(new Sidecar());
        await().until(weights, List.of(100)::equals);
        services.setStatus(new Sidecar(), "DOWN");
        assertThat(registry.services()).isEmpty();
        services.setStatus(new Sidecar(), "UP");
        assertThat(await().pollDelay(Duration.ZERO)
                        .pollInterval(Duration.ofMillis(1))
                        .until(weights, listed -> !listed.isEmpty()))
                .containsExactly(100);
        app.stop();
        assertThat(registry.services()).isEmpty();
    }

    @Test
    void aNameIsTakenAsWrittenIfItExistsAndOtherwiseInAnyCase() throws IOException {
        ConfigurableApplicationContext app =
                apps.start(List.of(Apps.Caller.class, Listener.class), "muster.discovery.heartbeat=50ms");
        for (String name : List.of("Billing", "Cart", "cart")) {
            apps.keep(new Stub(name)).join(app.getBean(Registry.class), name, e -> e);
        }
        assertThat(Stream.of("billing", "Billing", "BILLING", "Cart", "cart", "CART")
                        .map(name -> Apps.get(app, "http://" + name + "/")))
                .containsExactly("Billing", "Billing", "Billing", "Cart", "cart", "cart");
        assertThat(app.getBean(DiscoveryClient.class).getServices())
                .containsExactlyInAnyOrder("Billing", "Cart", "cart");
        await().until(() -> app.getBean(Listener.class).heard.contains(HeartbeatEvent.class));
    }

    @ParameterizedTest
    @ValueSource(strings = {"default", "zone-preference"})
    void aChoiceAllocatesNoMoreInALargeService(String configuration) {
        ConfigurableApplicationContext app = apps.start(
                List.of(),
                "spring.cloud.loadbalancer.zone=a",
                "spring.cloud.loadbalancer.configurations=" + configuration);
        assertThat(bytesPerChoice(app, "large", 5000)).isLessThan(2 * bytesPerChoice(app, "small", 2));
    }

    private static long bytesPerChoice(ApplicationContext app, String service, int size) {
        IntStream.rangeClosed(1, size)
                .forEach(port -> app.getBean(Registry.class)
                        .register(service, Endpoint.of("127.0.0.1", port), Duration.ofHours(1)));
        var balancer = app.getBean(org.springframework.cloud.client.loadbalancer.LoadBalancerClient.class);
        var threads = (com.sun.management.ThreadMXBean) java.lang.management.ManagementFactory.getThreadMXBean();
        assertThat(balancer.choose(service)).isNotNull();
        balancer.choose(service);
        long before = threads.getCurrentThreadAllocatedBytes();
        IntStream.range(0, 200).forEach(i -> balancer.choose(service));
        return (threads.getCurrentThreadAllocatedBytes() - before) / 200;
    }
}
