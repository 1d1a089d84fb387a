package dev.muster.bench.registry;

import dev.muster.bench.Race;
import dev.muster.bench.Report;
import java.time.Duration;
import java.util.Map;

/** The time from a launch to the first answer, and the memory at rest with 10,000 endpoints written and read back. */
public final class FootprintBenchmark {
    private static final Duration REST = Duration.ofSeconds(30);

    private FootprintBenchmark() {}

    public static void run(Report report) throws Exception {
        Race race = new Race()
                .add("hub", () -> measure(LaunchedHub.start("memory")))
                .add("Consul", () -> measure(Consul.start()))
                .add("Eureka", () -> measure(Eureka.start()))
                .run(0, 3);
        report.table("Resident megabytes, just after the writes", race, "busy");
        report.table("Resident megabytes, at rest", race, "resident");
        report.atMost(
                1, "Resident memory, over Consul", race.of("hub", "resident").over(race.of("Consul", "resident")));
        report.table("Seconds until ready", race, "ready");
        report.atMost(0.2, "Time to ready, over Eureka", race.of("hub", "ready").over(race.of("Eureka", "ready")));
    }

    private static Map<String, Double> measure(HttpRegistry started) throws Exception {
        try (started) {
            started.fill(HttpRegistry.ENDPOINTS);
            double busy = started.daemon().residentMegabytes();
            Thread.sleep(REST);
            return Map.of(
                    "ready",
                    started.daemon().secondsToReady(),
                    "busy",
                    busy,
                    "resident",
                    started.daemon().residentMegabytes());
        }
    }
}
