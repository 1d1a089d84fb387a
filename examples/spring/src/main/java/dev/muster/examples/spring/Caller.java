package dev.muster.examples.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.cloud.client.loadbalancer.LoadBalanced;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.RestClient;

/** Answers each request by calling "greeter", once, with no retry. */
@EnableAutoConfiguration
@RestController
@Import(Caller.Clients.class)
public class Caller {
    private final RestClient greeter;

    Caller(RestClient.Builder balanced) {
        greeter = balanced.baseUrl("http://greeter").build();
    }

    public static void main(String[] args) {
        new SpringApplicationBuilder(Caller.class)
                .properties(
                        "spring.application.name=caller",
                        "server.address=127.0.0.1",
                        "spring.cloud.loadbalancer.retry.enabled=false")
                .run(args);
    }

    @GetMapping("/")
    @Nullable
    String greet() {
        return greeter.get().uri("/greeting").retrieve().body(String.class);
    }

    static class Clients {
        @Bean
        @LoadBalanced
        RestClient.Builder balanced() {
            return RestClient.builder();
        }
    }
}
