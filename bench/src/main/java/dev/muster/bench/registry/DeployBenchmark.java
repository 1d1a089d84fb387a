package dev.muster.bench.registry;

import dev.muster.bench.Figures;
import dev.muster.bench.Jvm;
import dev.muster.bench.Report;
import dev.muster.tests.servers.Libraries;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Rolls the same Spring Boot fleet on Muster, Eureka and Consul, each through its own starter, and then kills one provider. */
public final class DeployBenchmark {
    private static final int LONGEST_SLEEP_SECONDS = 6;
    private static final String SHORT_CACHE = "spring.cloud.loadbalancer.cache.ttl=1s";

    private DeployBenchmark() {}

    record Result(String setting, SpringFleet.Roll roll, SpringFleet.Kill kill) {}

    public static void run(Report report) throws Exception {
        report.line(SpringFleet.REQUESTS_A_SECOND + " requests a second");
        Result ours = onMuster(report);
        List<Result> peers = List.of(
                onConsul(report, true), onEureka(report, true), onConsul(report, false), onEureka(report, false));
        report.withinLimit(0, "Requests that fail in a roll", new Figures(List.of((double) ours.roll.failed())));
        peers.stream()
                .filter(peer -> peer.roll.failed() == 0)
                .mapToDouble(peer -> peer.roll.stopSeconds())
                .min()
                .ifPresent(fastest -> report.atMost(
                        0.2,
                        "A provider's stop, over the fastest peer that fails none",
                        new Figures(List.of(ours.roll.stopSeconds() / fastest))));
        Path chart = Jvm.root().resolve(".local/deploy.svg");
        Files.writeString(
                chart,
                DeployChart.draw(Stream.concat(Stream.of(ours), peers.stream()).toList()));
        report.line("The chart is in " + chart);
    }

    private static Result onMuster(Report report) throws Exception {
        try (LaunchedHub hub = LaunchedHub.startWith()) {
            String classPath = springWith("loadbalancer") + File.pathSeparator + exampleJars() + "/*";
            return measure(
                    report,
                    "Muster, defaults",
                    classPath,
                    List.of("muster.registry=hub://127.0.0.1:" + hub.port()),
                    false);
        }
    }

    private static Result onConsul(Report report, boolean tuned) throws Exception {
        try (Consul consul = Consul.start()) {
            List<String> properties = new ArrayList<>(List.of(
                    "spring.cloud.consul.host=127.0.0.1",
                    "spring.cloud.consul.port=" + consul.port(),
                    "spring.cloud.consul.discovery.hostname=127.0.0.1"));
            if (tuned) {
                properties.addAll(List.of(
                        SHORT_CACHE,
                        "spring.cloud.consul.discovery.query-passing=true",
                        "spring.cloud.consul.discovery.health-check-interval=1s"));
            }
            return measure(
                    report,
                    tuned ? "Consul, tuned" : "Consul, defaults",
                    peerClassPath("consul-discovery"),
                    properties,
                    tuned);
        }
    }

    private static Result onEureka(Report report, boolean tuned) throws Exception {
        try (Eureka eureka = tuned
                ? Eureka.start(
                        "--eureka.server.use-read-only-response-cache=false",
                        "--eureka.server.enable-self-preservation=false",
                        "--eureka.server.eviction-interval-timer-in-ms=1000")
                : Eureka.start()) {
            List<String> properties = new ArrayList<>(List.of(
                    "eureka.client.service-url.defaultZone=http://127.0.0.1:" + eureka.port() + "/eureka/",
                    "eureka.instance.hostname=127.0.0.1"));
            if (tuned) {
                properties.addAll(List.of(
                        SHORT_CACHE,
                        "eureka.client.registry-fetch-interval-seconds=1",
                        "eureka.instance.lease-renewal-interval-in-seconds=1",
                        "eureka.instance.lease-expiration-duration-in-seconds=3"));
            }
            return measure(
                    report,
                    tuned ? "Eureka, tuned" : "Eureka, defaults",
                    peerClassPath("netflix-eureka-client"),
                    properties,
                    tuned);
        }
    }

    /** A tuned peer gets the shortest sleep, in whole seconds, with which a roll fails no request. */
    private static Result measure(
            Report report, String setting, String classPath, List<String> properties, boolean sleeps)
            throws IOException {
        try (SpringFleet fleet = new SpringFleet(classPath, properties)) {
            SpringFleet.Roll roll;
            String name;
            int seconds = 0;
            do {
                seconds++;
                name = sleeps ? setting + ", sleep " + seconds + " s" : setting;
                roll = fleet.roll(Optional.of(Duration.ofSeconds(seconds)).filter(sleep -> sleeps));
                report.line(String.format(
                        Locale.ROOT,
                        "%s: a roll takes %.1f s and fails %d requests; a provider stops in %.2f s",
                        name,
                        roll.seconds(),
                        roll.failed(),
                        roll.stopSeconds()));
            } while (sleeps && roll.failed() > 0 && seconds < LONGEST_SLEEP_SECONDS);
            SpringFleet.Kill kill = fleet.kill();
            report.line(String.format(
                    Locale.ROOT, "%s: kill -9 fails %d requests, for %.1f s", setting, kill.failed(), kill.seconds()));
            return new Result(name, roll, kill);
        }
    }

    private static Path exampleJars() {
        return Jvm.root().resolve(".local/examples-spring");
    }

    private static String peerClassPath(String starter) throws IOException, InterruptedException {
        try (DirectoryStream<Path> example = Files.newDirectoryStream(exampleJars(), "muster-examples-spring-*.jar")) {
            return springWith(starter) + File.pathSeparator + example.iterator().next();
        }
    }

    private static String springWith(String starter) throws IOException, InterruptedException {
        return Libraries.of(
                        "org.springframework.boot:spring-boot-dependencies:4.2.0",
                        "org.springframework.cloud:spring-cloud-dependencies:2026.0.0",
                        "org.springframework.boot:spring-boot-starter-webmvc",
                        "org.springframework.boot:spring-boot-starter-actuator",
                        "org.springframework.cloud:spring-cloud-starter-" + starter)
                .jarsAlone();
    }
}
