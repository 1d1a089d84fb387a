package dev.muster.tests.frontends;

import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Libraries;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Stream;

/** Starts {@link SpringApp} on loopback, with one of Spring Cloud's starters and none of Muster's modules. */
final class SpringApps {
    private SpringApps() {}

    static Child start(String starter, Port port, String... properties) throws IOException, InterruptedException {
        String classPath = Libraries.of(
                        "org.springframework.boot:spring-boot-dependencies:4.2.0",
                        "org.springframework.cloud:spring-cloud-dependencies:2026.0.0",
                        "org.springframework.boot:spring-boot-starter-webmvc",
                        "org.springframework.boot:spring-boot-starter-actuator",
                        "org.springframework.cloud:spring-cloud-starter-" + starter)
                .classPathWith(SpringApps.class);
        Stream<String> own = Stream.of(
                "server.address=127.0.0.1",
                "server.port=" + port.number(),
                "spring.cloud.inetutils.ignored-interfaces=.*");
        return Child.start(
                Child.java(
                        classPath,
                        SpringApp.class.getName(),
                        Stream.concat(own, Stream.of(properties))
                                .map(each -> "--" + each)
                                .toArray()),
                Map.of());
    }
}
