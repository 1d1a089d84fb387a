package dev.muster.integrations.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Registry;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.netflix.eureka.server.EnableEurekaServer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@Tag("long")
class EurekaTest {
    @AutoClose
    final Apps apps = new Apps();

    @EnableAutoConfiguration
    @EnableEurekaServer
    public static class EurekaServer {
        public static void main(String[] args) {
            SpringApplication.run(EurekaServer.class, args);
        }
    }

    @RestController
    static class Named {
        @Value("${who}")
        String who;

        @GetMapping("/")
        String who() {
            return who;
        }
    }

    private static List<String> common(int eurekaPort) {
        return List.of(
                "eureka.client.enabled=true",
                "eureka.instance.hostname=127.0.0.1",
                "eureka.instance.ip-address=127.0.0.1",
                "eureka.client.service-url.defaultZone=http://127.0.0.1:" + eurekaPort + "/eureka/",
                "spring.main.lazy-initialization=false",
                "spring.main.web-application-type=servlet");
    }

    private ConfigurableApplicationContext member(int eurekaPort, String name, String who, String... more) {
        List<String> properties = new ArrayList<>(common(eurekaPort));
        properties.addAll(List.of(more));
        properties.addAll(List.of(
                "spring.application.name=" + name,
                "who=" + who,
                "eureka.instance.instance-id=" + who,
                "server.port=" + Ports.free(),
                "eureka.client.registry-fetch-interval-seconds=1",
                "eureka.client.disable-delta=true",
                "eureka.client.jersey.enabled=false"));
        return apps.start(List.of(Named.class, Apps.Caller.class), properties.toArray(String[]::new));
    }

    @Test
    void aFleetMovesOneInstanceAtATime() throws Exception {
        int port = Ports.free();
        Child eureka = apps.keep(Child.start(
                Child.java(
                        EurekaServer.class,
                        Stream.concat(
                                        common(port).stream(),
                                        Stream.of(
                                                "server.port=" + port,
                                                "muster.enabled=false",
                                                "eureka.client.register-with-eureka=false",
                                                "eureka.client.fetch-registry=false",
                                                "eureka.server.use-read-only-response-cache=false"))
                                .map(property -> "--" + property)
                                .toArray()),
                Map.of()));
        eureka.awaitLine("Started EurekaTest.EurekaServer");
        String hub = "muster.registry=" + apps.hub(0).uri();
        var old = member(port, "greeter", "old", "muster.enabled=false");
        var both = member(port, "greeter", "both", hub);
        var caller = member(port, "caller", "caller", hub);
        apps.keep(new Stub("new")).join(caller.getBean(Registry.class), "greeter", e -> e);

        Apps.awaitInstances(old, "greeter", 2);
        assertThat(Apps.answers(old, "http://GREETER/")).containsOnly("old", "both");
        DiscoveryClient eurekas = caller.getBean("discoveryClient", DiscoveryClient.class);
        await().atMost(Duration.ofSeconds(60))
                .until(() -> eurekas.getInstances("greeter").size() == 2);
        Apps.awaitInstances(caller, "greeter", 3);
        assertThat(Apps.answers(caller, "http://GREETER/")).containsOnly("old", "both", "new");

        both.getBean(MusterServiceRegistry.class).stop();
        assertThat(eurekas.getInstances("greeter")).hasSize(2);
        assertThat(Apps.answers(caller, "http://GREETER/")).containsOnly("old", "new");
    }
}
