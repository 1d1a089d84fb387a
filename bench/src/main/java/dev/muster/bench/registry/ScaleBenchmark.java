package dev.muster.bench.registry;

import static java.util.Objects.requireNonNull;

import dev.muster.bench.Race;
import dev.muster.bench.Report;
import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A hub with 100,000 plain registrants and 1,000 watchers in a 512 MB heap. A round takes a minute. */
public final class ScaleBenchmark {
    private static final int REGISTRANTS = 100_000;
    private static final String HEAP = "-Xmx512m";
    private static final Duration ROUND = Duration.ofMinutes(1);
    private static final int LOOKUP_SECONDS = 4;

    private ScaleBenchmark() {}

    public static void run(Report report, int minutes) throws Exception {
        underRenewals(report, minutes);
        costOfAWrite(report);
    }

    private static void underRenewals(Report report, int minutes) throws Exception {
        try (LaunchedHub hub = LaunchedHub.start("memory", HEAP);
                Renewals renewals = new Renewals(List.of(hub), REGISTRANTS, Duration.ZERO)) {
            // In a service of their own, since a change replaces a registrant.
            Race.Turn changes = WatcherBenchmark.onHubs(hub, List.of(hub), "watched");
            Wrk.run(hub.port(), hub.lookupPath(), 15);
            Race race =
                    new Race().add("hub", () -> round(hub, renewals, changes)).run(0, minutes);
            hub.check(hub.lookupPath(), REGISTRANTS);

            report.line("No eviction in " + minutes + " minutes; resident: "
                    + Math.round(hub.daemon().residentMegabytes()) + " MB");
            report.table("Renewals a second, during the lookups", race, "renewals");
            report.table("A change to 1,000 watchers, p99, in milliseconds", race, "p99");
            report.table("Lookups a second, with the renewals paused", race, "idle");
            report.table("Lookups a second, under the renewals", race, "busy");
            report.atLeast(
                    0.7,
                    "Lookups under 10,000 renewals a second, over idle",
                    race.of("hub", "busy").over(race.of("hub", "idle")));
        }
    }

    private static Map<String, Double> round(LaunchedHub hub, Renewals renewals, Race.Turn changes) throws Exception {
        Deadline end = Deadline.after(ROUND);
        Map<String, Double> figures = new HashMap<>(changes.take());
        long before = renewals.count();
        long start = System.nanoTime();
        figures.put("busy", lookups(hub));
        figures.put("renewals", (renewals.count() - before) * 1e9 / (System.nanoTime() - start));
        renewals.pause(true);
        figures.put("idle", lookups(hub));
        renewals.pause(false);
        Thread.sleep(end.remaining());
        return figures;
    }

    private static double lookups(LaunchedHub hub) throws InterruptedException {
        return requireNonNull(
                Wrk.run(hub.port(), hub.lookupPath(), LOOKUP_SECONDS).get(Wrk.WORK));
    }

    private static void costOfAWrite(Report report) throws Exception {
        try (LaunchedHub small = LaunchedHub.start("memory", HEAP);
                LaunchedHub large = LaunchedHub.start("memory", HEAP)) {
            small.fill(HttpRegistry.ENDPOINTS);
            large.fill(REGISTRANTS);
            Race race = new Race()
                    .add("10,000", Writers.overHttp(small, HttpRegistry.ENDPOINTS)::measure)
                    .add("100,000", Writers.overHttp(large, REGISTRANTS)::measure)
                    .run(6);
            report.table("Registrations a second, by the number registered", race, Writers.WORK);
            report.atMost(
                    1.5,
                    "A write's cost among 100,000, over that among 10,000",
                    race.of("10,000", Writers.WORK).over(race.of("100,000", Writers.WORK)));
        }
    }
}
