package dev.muster.tests.frontends;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** An application that knows nothing of Muster. It answers with its name, or with the answer of a service that it is told to call. */
@EnableAutoConfiguration
@RestController
@Import(SpringApp.Clients.class)
public class SpringApp {
    private final RestClient services;
    private final String name;

    SpringApp(@LoadBalanced RestClient.Builder balanced, Environment environment) {
        services = balanced.build();
        name = environment.getProperty("spring.application.name");
    }

    public static void main(String[] args) {
        SpringApplication.run(SpringApp.class, args);
    }

    @GetMapping("/")
    String name() {
        return name;
    }

    @GetMapping("/call/{service}")
    String call(@PathVariable("service") String service) {
        return services.get().uri("http://" + service + "/").retrieve().body(String.class);
    }

    static class Clients {
        /** Eureka's own client must not be given this one. */
        @Bean(defaultCandidate = false)
        @LoadBalanced
        RestClient.Builder balanced() {
            return RestClient.builder();
        }
    }
}
