package dev.muster.integrations.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Registry;
import dev.muster.hub.server.Hub;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.health.contributor.Status;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.context.ConfigurableApplicationContext;

class PushTest {
    @AutoClose
    final Apps apps = new Apps();

    @Test
    void aDefaultCallerDropsAWithdrawnProviderAndOutlivesTheRegistry() throws IOException {
        Hub hub = apps.hub(0);
        Registry registry = apps.keep(Registry.open(hub.uri()));
        Stub leaving = apps.keep(new Stub("leaving")).join(registry, "greeter", e -> e);
        Stub staying = apps.keep(new Stub("staying"));
        registry.register("greeter", staying.endpoint(), Duration.ofHours(1));
        var caller = apps.start(
                List.of(Apps.Caller.class), "muster.registry=" + hub.uri(), "muster.discovery.load-timeout=1m");
        assertThat(Apps.answers(caller, "http://GREETER/")).containsOnly("leaving", "staying");
        HealthIndicator health = caller.getBean("musterHealthIndicator", HealthIndicator.class);
        assertThat(health.health().getStatus()).isEqualTo(Status.UP);
        assertThat(caller.getBean(DiscoveryClient.class).getServices()).containsOnly("greeter");

        leaving.withdraw(Duration.ofSeconds(10));
        assertThat(Apps.answers(caller, "http://GREETER/")).containsOnly("staying");

        hub.close();
        await().untilAsserted(() -> assertThat(health.health().getStatus()).isEqualTo(Status.UNKNOWN));
        assertThat(Apps.answers(caller, "http://GREETER/")).containsOnly("staying");
        assertThat(caller.getBean(DiscoveryClient.class).getServices()).containsOnly("greeter");
    }

    @Test
    void anApplicationStartsFromItsCacheWhileTheHubIsAway(@TempDir Path folder) throws IOException {
        Hub hub = apps.hub(0);
        String[] settings = {"muster.registry=" + hub.uri(), "muster.cache-dir=" + folder};
        try (ConfigurableApplicationContext first = apps.start(List.of(Apps.Caller.class), settings)) {
            first.getBean(Registry.class)
                    .register("greeter", apps.keep(new Stub("one")).endpoint(), Duration.ofHours(1));
            assertThat(Apps.get(first, "http://GREETER/")).isEqualTo("one");
        }
        hub.close();
        assertThat(Apps.get(apps.start(List.of(Apps.Caller.class), settings), "http://GREETER/"))
                .isEqualTo("one");
    }
}
