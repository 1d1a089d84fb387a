package dev.muster.examples.spring;

import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Serves "greeter" on a free port. The starter registers and withdraws it. */
@EnableAutoConfiguration
@RestController
public class Provider {
    public static void main(String[] args) {
        new SpringApplicationBuilder(Provider.class)
                .properties("spring.application.name=greeter", "server.address=127.0.0.1", "server.port=0")
                .run(args);
    }

    @GetMapping("/greeting")
    String greeting() {
        return "Hello from process " + ProcessHandle.current().pid() + "\n";
    }
}
