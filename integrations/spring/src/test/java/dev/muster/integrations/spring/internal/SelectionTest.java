package dev.muster.integrations.spring.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Withdrawal;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cloud.client.ServiceInstance;
import org.springframework.cloud.client.loadbalancer.LoadBalancerClient;
import org.springframework.cloud.loadbalancer.core.RandomLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ReactorLoadBalancer;
import org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

@Tag("long")
class SelectionTest {
    @AutoClose
    final Apps apps = new Apps();

    @org.springframework.cloud.loadbalancer.annotation.LoadBalancerClient(
            name = "greeter",
            configuration = Hinted.class)
    static class WithHints {}

    static class Hinted {
        @Bean
        ServiceInstanceListSupplier hinted(ConfigurableApplicationContext context) {
            return ServiceInstanceListSupplier.builder()
                    .withDiscoveryClient()
                    .withCaching()
                    .withHints()
                    .build(context);
        }

        @Bean
        ReactorLoadBalancer<ServiceInstance> random(ObjectProvider<ServiceInstanceListSupplier> instances) {
            return new RandomLoadBalancer(instances, "greeter");
        }
    }

    private Stub join(ApplicationContext caller, String name, Function<Endpoint, Endpoint> details) throws IOException {
        return apps.keep(new Stub(name)).join(caller.getBean(Registry.class), "greeter", details);
    }

    @Test
    void theOwnZoneIsPreferredWhileItAnswers() throws IOException {
        var caller = apps.start(
                List.of(Apps.Caller.class),
                "spring.cloud.loadbalancer.zone=a",
                "spring.cloud.loadbalancer.configurations=zone-preference",
                "spring.cloud.loadbalancer.retry.enabled=false",
                "muster.discovery.sideline=1m");
        Stub near = join(caller, "near", e -> e.withMetadata("zone", "a"));
        join(caller, "far", e -> e.withMetadata("zone", "b"));
        assertThat(Apps.answers(caller, "http://greeter/")).containsOnly("near");
        near.crash();
        assertThat(Apps.answers(caller, "http://greeter/")).containsOnly("far");
    }

    @Test
    void aUsersOwnChainHasHintsAndPicksButNoCache() throws IOException {
        var caller = apps.start(
                List.of(Apps.Caller.class, WithHints.class),
                "spring.cloud.loadbalancer.hint.greeter=blue",
                "spring.cloud.loadbalancer.cache.enabled=true");
        Stub blue = join(caller, "blue", e -> e.withMetadata("hint", "blue"));
        join(caller, "plain", e -> e);
        assertThat(Apps.answers(caller, "http://greeter/")).containsOnly("blue");
        assertThat(Instance.pickOf(caller.getBean(LoadBalancerClient.class).choose("greeter")))
                .isPresent();
        assertThat(blue.withdraw(Duration.ofSeconds(20))).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        assertThat(Apps.answers(caller, "http://greeter/")).containsOnly("plain");
    }

    @EnableCaching
    static class Caching {}

    @Test
    void theApplicationsOwnCachesStillCache() {
        var cache =
                apps.start(List.of(Caching.class)).getBean(CacheManager.class).getCache("own");
        cache.put("key", "value");
        assertThat(cache.get("key", String.class)).isEqualTo("value");
    }

    @Test
    void choicesFollowTheWeightsAndSkipWhatCannotBeCalled() {
        var caller = apps.start(List.of());
        Registry registry = caller.getBean(Registry.class);
        Stream.of(
                        Endpoint.of("127.0.0.1", 1).withWeight(900),
                        Endpoint.of("127.0.0.1", 2).withWeight(100),
                        Endpoint.of("127.0.0.1", 3).withWeight(0),
                        Endpoint.of("127.0.0.1", 0).withMetadata("muster.peer", "AA=="))
                .forEach(endpoint -> registry.register("greeter", endpoint, Duration.ofMinutes(5)));
        LoadBalancerClient balancer = caller.getBean(LoadBalancerClient.class);
        Map<Integer, Long> counts = IntStream.range(0, 2000)
                .mapToObj(i -> balancer.choose("greeter"))
                .collect(Collectors.groupingBy(ServiceInstance::getPort, Collectors.counting()));
        assertThat(counts).containsOnlyKeys(1, 2);
        assertThat(counts.get(2)).isBetween(100L, 300L);
    }
}
