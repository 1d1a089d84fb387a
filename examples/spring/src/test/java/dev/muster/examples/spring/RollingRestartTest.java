package dev.muster.examples.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Ports;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The example's programs as real processes on Java 17. */
@Tag("long")
class RollingRestartTest {
    private static final int CLIENTS = 4;
    private static final Duration PAUSE_WHILE_STARTING = Duration.ofMillis(100);

    private final List<Child> children = new ArrayList<>();
    private final Map<String, Integer> answers = new ConcurrentHashMap<>();
    private final Map<String, Integer> failures = new ConcurrentHashMap<>();
    private volatile boolean starting;
    private volatile boolean done;

    @AutoClose
    final Hub hub = Hub.builder(HubConfig.defaults()
                    .withPorts(0, 0)
                    .with("node_port", "off")
                    .with("warm_up_ms", 0))
            .serve();

    @AfterEach
    void stop() {
        children.forEach(Child::close);
    }

    @Test
    void replacingEveryProviderUnderLoadFailsNoRequest() throws Exception {
        int port = Ports.free();
        List<Child> old = List.of(start(Provider.class), start(Provider.class));
        start(Caller.class, "--server.port=" + port);
        for (Child child : children) {
            child.awaitLine("is LISTED");
        }
        try (HttpClient http = HttpClient.newHttpClient();
                ExecutorService load = Executors.newVirtualThreadPerTaskExecutor()) {
            try {
                for (int i = 0; i < CLIENTS; i++) {
                    load.execute(() -> call(http, port));
                }
                old.forEach(this::awaitAnswersFrom);
                for (Child leaving : old) {
                    starting = true;
                    Child replacement = start(Provider.class);
                    replacement.awaitLine("Tomcat started");
                    starting = false;
                    awaitAnswersFrom(replacement);
                    leaving.signal("TERM").awaitExit();
                    awaitAnswersFrom(replacement);
                }
            } finally {
                done = true;
            }
        }
        System.out.println("answers " + answers + ", failures " + failures);
        assertThat(failures).isEmpty();
        assertThat(answers).hasSize(4);
        assertThat(old.getLast().out()).anyMatch(line -> line.contains(", confirmed"));
    }

    private Child start(Class<?> main, Object... args) {
        Child child = Child.start(
                Child.java17(System.getProperty("java.class.path"), main, args), Map.of("MUSTER_REGISTRY", hub.uri()));
        children.add(child);
        return child;
    }

    private void awaitAnswersFrom(Child provider) {
        String greeting = "Hello from process " + provider.pid();
        int wanted = answers.getOrDefault(greeting, 0) + 100;
        await().atMost(Duration.ofSeconds(90)).until(() -> answers.getOrDefault(greeting, 0) >= wanted);
    }

    private void call(HttpClient http, int port) {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + "/"))
                .timeout(Duration.ofSeconds(30))
                .build();
        while (!done) {
            // The full load would take the CPU from a starting JVM. It is back by the time that one registers.
            if (starting) {
                LockSupport.parkNanos(PAUSE_WHILE_STARTING.toNanos());
            }
            try {
                HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
                if (response.statusCode() == 200) {
                    answers.merge(response.body().strip(), 1, Integer::sum);
                } else {
                    failures.merge("status " + response.statusCode(), 1, Integer::sum);
                }
            } catch (IOException | InterruptedException e) {
                failures.merge(e.toString(), 1, Integer::sum);
            }
        }
    }
}
