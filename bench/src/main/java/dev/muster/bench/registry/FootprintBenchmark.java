package dev.muster.bench.registry;

import dev.muster.bench.Jvm;
import dev.muster.bench.Race;
import dev.muster.bench.Report;
import dev.muster.discovery.Lease;
import dev.muster.tests.servers.Child;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** The time from a launch to the first answer, and the memory at rest with 10,000 endpoints written and read back. */
public final class FootprintBenchmark {
    private static final Duration REST = Duration.ofSeconds(30);
    private static final int ROUNDS = 3;

    private final Race launches = new Race();
    private final Race rests = new Race();

    private FootprintBenchmark() {}

    public static void run(Report report) throws Exception {
        new FootprintBenchmark()
                .add("hub on disk", () -> LaunchedHub.start("disk"))
                .add("hub in memory", () -> LaunchedHub.start("memory"))
                .add("Consul", Consul::start)
                .add("Eureka", Eureka::start)
                .judge(report);
        measureRegister(report);
    }

    /** The second contender is a Java before 25, or an archive in which nobody has run {@code muster prepare}. */
    private static void measureRegister(Report report) throws Exception {
        try (LaunchedHub hub = LaunchedHub.start("memory")) {
            Race race = new Race()
                    .add("muster register", () -> register(hub, ""))
                    .add("with no cache", () -> register(hub, "-XX:AOTMode=auto"))
                    .run(2);
            report.table("Seconds until it is registered", race, "ready");
            report.table("Resident megabytes", race, "resident");
            report.withinLimit(50, "Resident megabytes of muster register", race.of("muster register", "resident"));
        }
    }

    private static Map<String, Double> register(LaunchedHub hub, String javaOptions) throws Exception {
        String muster = Jvm.root().resolve("bin/muster").toString();
        List<String> command =
                List.of(muster, "register", "s", "10.0.0.1:80", "--registry", "hub://127.0.0.1:" + hub.port());
        long start = System.nanoTime();
        try (Child child = Child.start(command, Map.of("MUSTER_JAVA_OPTS", javaOptions))) {
            child.awaitLine("registered");
            double seconds = (System.nanoTime() - start) / 1e9;
            Thread.sleep(Lease.renewAfter(Lease.DEFAULT_TTL).plusMillis(200));
            return Map.of("ready", seconds, "resident", Daemon.residentMegabytes(child.pid()));
        }
    }

    /** A server rests while the next ones are launched, so its last figure is collected afterwards. */
    private FootprintBenchmark add(String contender, Callable<HttpRegistry> launcher) {
        Queue<Future<Double>> rested = new ArrayDeque<>();
        launches.add(contender, () -> {
            HttpRegistry server = launcher.call();
            server.fill(HttpRegistry.ENDPOINTS);
            FutureTask<Double> resting = new FutureTask<>(() -> megabytesAfterRest(server));
            Thread.startVirtualThread(resting);
            rested.add(resting);
            return Map.of(
                    "ready",
                    server.daemon().secondsToReady(),
                    "busy",
                    server.daemon().residentMegabytes());
        });
        rests.add(contender, () -> Map.of("resident", rested.remove().get()));
        return this;
    }

    private static double megabytesAfterRest(HttpRegistry server) throws IOException, InterruptedException {
        try (server) {
            Thread.sleep(REST);
            return server.daemon().residentMegabytes();
        }
    }

    private void judge(Report report) throws Exception {
        launches.run(0, ROUNDS);
        rests.run(0, ROUNDS);
        report.table("Resident megabytes, just after the writes", launches, "busy");
        report.table("Resident megabytes, at rest", rests, "resident");
        report.atMost(
                1,
                "Resident memory on the memory store, over Consul",
                rests.of("hub in memory", "resident").over(rests.of("Consul", "resident")));
        report.atMost(
                2,
                "Resident memory on disk, over Consul",
                rests.of("hub on disk", "resident").over(rests.of("Consul", "resident")));
        report.table("Seconds until ready", launches, "ready");
        report.atMost(
                0.2,
                "Time to ready on the memory store, over Eureka",
                launches.of("hub in memory", "ready").over(launches.of("Eureka", "ready")));
    }
}
