package dev.muster.bench.registry;

import dev.muster.bench.Race;
import dev.muster.bench.Report;
import java.time.Duration;
import java.util.Map;

/** Kills a hub and starts it again, while 100,000 registrants renew. Each hub has a 512 MB heap, and an eviction fails the run. */
public final class RestartBenchmark {
    private static final int REGISTRANTS = 100_000;
    private static final int ROUNDS = 3;
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private RestartBenchmark() {}

    public static void run(Report report) throws Exception {
        run(report, 1, "one hub");
        run(report, 3, "the leader of three hubs");
    }

    private static void run(Report report, int size, String killed) throws Exception {
        try (Cluster<LaunchedHub> hubs = LaunchedHub.startCluster(size, "-Xmx512m");
                Renewals renewals = new Renewals(hubs.members(), REGISTRANTS, PATIENCE)) {
            Race race = new Race()
                    .add(killed, () -> restart(hubs.leader(), renewals))
                    .run(0, ROUNDS);
            for (LaunchedHub hub : hubs.members()) {
                hub.check(hub.lookupPath(), REGISTRANTS);
            }
            report.table("Resident megabytes, once all have renewed", race, "resident");
            report.table("Seconds from the launch until ready", race, "ready");
            report.withinLimit(10, "Seconds to restart " + killed, race.of(killed, "ready"));
        }
    }

    private static Map<String, Double> restart(LaunchedHub hub, Renewals renewals) throws Exception {
        hub.daemon().kill();
        hub.daemon().launchAgain();
        hub.awaitReady();
        renewals.awaitAllRenewed();
        return Map.of(
                "ready", hub.daemon().secondsToReady(), "resident", hub.daemon().residentMegabytes());
    }
}
