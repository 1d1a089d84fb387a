package dev.muster.integrations.spring.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Registry;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cloud.client.discovery.DiscoveryClient;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/** Starts Spring applications and hubs on loopback, and closes them in reverse. */
final class Apps implements AutoCloseable {
    private final List<AutoCloseable> started = new CopyOnWriteArrayList<>();

    @EnableAutoConfiguration
    static class Plain {}

    static class Caller {
        @Bean
        @LoadBalanced
        RestClient.Builder rest() {
            return RestClient.builder();
        }

        @Bean
        @LoadBalanced
        @SuppressWarnings("removal") // RestTemplate is still in wide use.
        RestTemplate template() {
            return new RestTemplate();
        }

        @Bean
        @LoadBalanced
        WebClient.Builder web() {
            return WebClient.builder();
        }
    }

    /** An application that shares its memory registry with the test, as a bean of the user's own. */
    static class InMemory {
        @Bean
        Registry own() {
            return Registry.open("memory:");
        }
    }

    ConfigurableApplicationContext start(List<Class<?>> sources, String... properties) {
        return start(Map.of(), sources, properties);
    }

    ConfigurableApplicationContext start(Map<String, Object> variables, List<Class<?>> sources, String... properties) {
        return keep(new SpringApplicationBuilder(Plain.class)
                .environment(environment(variables))
                .sources(sources.toArray(Class<?>[]::new))
                .run(Stream.of(properties).map(property -> "--" + property).toArray(String[]::new)));
    }

    /** An environment that has these variables in place of the process's. */
    static StandardEnvironment environment(Map<String, Object> variables) {
        StandardEnvironment environment = new StandardEnvironment();
        String name = StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME;
        environment.getPropertySources().replace(name, new SystemEnvironmentPropertySource(name, variables));
        return environment;
    }

    /** What is printed or logged while {@code action} runs. */
    static String output(Runnable action) {
        ByteArrayOutputStream printed = new ByteArrayOutputStream();
        PrintStream out = System.out;
        System.setOut(new PrintStream(printed, true, UTF_8));
        try {
            action.run();
        } finally {
            System.setOut(out);
        }
        return printed.toString(UTF_8);
    }

    Hub hub(int publicPort) {
        return keep(Hub.builder(HubConfig.defaults().withPorts(publicPort, 0).with("node_port", "off"))
                .serve());
    }

    <T extends AutoCloseable> T keep(T resource) {
        started.add(resource);
        return resource;
    }

    static String get(ApplicationContext caller, String url) {
        return caller.getBean("rest", RestClient.Builder.class)
                .build()
                .get()
                .uri(url)
                .retrieve()
                .body(String.class);
    }

    /** Who answers 20 calls. */
    static Set<String> answers(ApplicationContext caller, String url) {
        return IntStream.range(0, 20).mapToObj(i -> get(caller, url)).collect(Collectors.toSet());
    }

    static void awaitInstances(ApplicationContext caller, String service, int count) {
        DiscoveryClient discovery = caller.getBean(DiscoveryClient.class);
        await().pollInterval(Duration.ofMillis(10))
                .atMost(Duration.ofSeconds(60))
                .untilAsserted(() -> assertThat(discovery.getInstances(service)).hasSize(count));
    }

    @Override
    public void close() throws Exception {
        for (AutoCloseable resource : started.reversed()) {
            resource.close();
        }
    }
}
