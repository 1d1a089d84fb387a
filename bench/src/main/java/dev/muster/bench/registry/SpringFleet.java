package dev.muster.bench.registry;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.bench.BareHttp;
import dev.muster.bench.Jvm;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Scratch;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** The Spring example's caller and two of its providers, on one registry's starter, under a steady load. */
final class SpringFleet implements AutoCloseable {
    static final int REQUESTS_A_SECOND = 100;

    private static final int THREADS = 4;
    private static final Duration PATIENCE = Duration.ofMinutes(5);
    private static final Duration QUIET = Duration.ofSeconds(3);
    private static final Duration AFTER_A_KILL = Duration.ofSeconds(45);
    private static final String READY = "/actuator/health/readiness";

    private final String classPath;
    private final List<String> properties;
    private final Deque<App> providers = new ArrayDeque<>();
    private final App caller;
    private final Set<String> answers = ConcurrentHashMap.newKeySet();
    private final AtomicInteger failed = new AtomicInteger();
    private volatile long lastFailureNanos = System.nanoTime();
    private volatile boolean closed;

    private record App(Daemon daemon, int port) {}

    /** @param stopSeconds from the order to stop until the process has ended, as the mean of the providers */
    record Roll(int failed, double seconds, double stopSeconds) {}

    /** @param seconds until the last failure */
    record Kill(int failed, double seconds) {}

    SpringFleet(String classPath, List<String> properties) throws IOException {
        this.classPath = classPath;
        this.properties = properties;
        providers.add(start("Provider"));
        providers.add(start("Provider"));
        caller = start("Caller");
        for (int i = 0; i < THREADS; i++) {
            Thread.ofPlatform().daemon().start(this::load);
        }
        awaitSteady();
    }

    private App start(String main) throws IOException {
        int port = Ports.free();
        List<String> command = new ArrayList<>(
                List.of(Jvm.java(), "-XX:TieredStopAtLevel=1", "-cp", classPath, "dev.muster.examples.spring." + main));
        Stream.concat(
                        Stream.of(
                                "server.port=" + port,
                                "server.tomcat.max-keep-alive-requests=-1",
                                "spring.cloud.inetutils.ignored-interfaces=.*",
                                // The example turns this off, and here it is as Spring ships it.
                                "spring.cloud.loadbalancer.retry.enabled=true",
                                "management.endpoint.health.probes.enabled=true",
                                "management.endpoints.web.exposure.include=health,serviceregistry",
                                "logging.level.org.apache.catalina=off"),
                        properties.stream())
                .forEach(property -> command.add("--" + property));
        return new App(new Daemon(new Scratch(), Map.of(), command).awaitReady(port, READY, "UP"), port);
    }

    private void load() {
        long period = SECONDS.toNanos(THREADS) / REQUESTS_A_SECOND;
        long due = System.nanoTime();
        while (!closed) {
            try (BareHttp http = new BareHttp(caller.port)) {
                while (!closed) {
                    due = Math.max(due + period, System.nanoTime());
                    LockSupport.parkNanos(due - System.nanoTime());
                    answers.add(http.get("/"));
                }
            } catch (IOException failure) {
                lastFailureNanos = System.nanoTime();
                failed.incrementAndGet();
            }
        }
    }

    /** Until both providers answer, and nothing fails. */
    private void awaitSteady() throws IOException {
        Deadline deadline = Deadline.after(PATIENCE);
        do {
            answers.clear();
            pause(QUIET);
            if (deadline.hasPassed()) {
                throw new IOException("the caller never found both providers, and " + failed + " requests failed");
            }
        } while (System.nanoTime() - lastFailureNanos < QUIET.toNanos()
                || !providers.stream()
                        .allMatch(provider -> answers.contains("Hello from process " + provider.daemon.pid() + "\n")));
    }

    /**
     * Replaces each provider as Kubernetes does: it starts a new one, waits until that is ready, and stops an old one. The
     * failures are counted until the callers have caught up.
     *
     * @param sleep if there is one, a pre-stop hook takes the provider out of service and then sleeps
     */
    Roll roll(Optional<Duration> sleep) throws IOException {
        int failedBefore = failed.get();
        long start = System.nanoTime();
        long stopping = 0;
        int count = providers.size();
        for (int i = 0; i < count; i++) {
            providers.add(start("Provider"));
            App old = providers.remove();
            long ordered = System.nanoTime();
            if (sleep.isPresent()) {
                try (BareHttp http = new BareHttp(old.port)) {
                    http.exchange(
                            BareHttp.request("POST", "/actuator/serviceregistry", "{\"status\":\"OUT_OF_SERVICE\"}"));
                }
                pause(sleep.get());
            }
            old.daemon.terminate();
            stopping += System.nanoTime() - ordered;
            old.daemon.close();
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        awaitSteady();
        return new Roll(failed.get() - failedBefore, seconds, stopping / 1e9 / count);
    }

    /** Kills one provider, and watches for {@link #AFTER_A_KILL}. */
    Kill kill() {
        int failedBefore = failed.get();
        long start = System.nanoTime();
        providers.remove().daemon.close();
        pause(AFTER_A_KILL);
        return new Kill(failed.get() - failedBefore, Math.max(0, lastFailureNanos - start) / 1e9);
    }

    private static void pause(Duration time) {
        for (Deadline end = Deadline.after(time); !end.hasPassed(); ) {
            LockSupport.parkNanos(end.remaining().toNanos());
        }
    }

    @Override
    public void close() {
        closed = true;
        caller.daemon.close();
        providers.forEach(provider -> provider.daemon.close());
    }
}
