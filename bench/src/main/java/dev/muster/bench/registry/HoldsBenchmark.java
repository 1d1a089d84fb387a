package dev.muster.bench.registry;

import dev.muster.bench.Figures;
import dev.muster.bench.Race;
import dev.muster.bench.Report;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.servers.Child;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** One client keeps 100,000 Holds of the default TTL, on an idle machine and then beside a busy process for each core. */
public final class HoldsBenchmark {
    private static final int HOLDS = 100_000;
    private static final Duration TURN = Lease.DEFAULT_TTL.multipliedBy(2);
    private static final int ROUNDS = 3;

    private final AtomicInteger listed = new AtomicInteger();
    private final AtomicInteger lost = new AtomicInteger();
    private final AtomicInteger failures = new AtomicInteger();

    private HoldsBenchmark() {}

    public static void run(Report report) throws Exception {
        try (LaunchedHub hub = LaunchedHub.startWith();
                HubClient client = HubClient.connect("hub://127.0.0.1:" + hub.port())) {
            new HoldsBenchmark().run(report, hub, client);
        }
    }

    private void run(Report report, LaunchedHub hub, HubClient client) throws Exception {
        long start = System.nanoTime();
        new Writers(HOLDS, (unused, writer, n, pass) -> hold(client, n)).writeEachOnce();
        report.line("%,d were listed in %.0f s".formatted(listed.get(), (System.nanoTime() - start) / 1e9));
        int cores = Runtime.getRuntime().availableProcessors();
        Race race = new Race()
                .add("idle", () -> turn(hub, 0))
                .add("busy", () -> turn(hub, cores))
                .run(0, ROUNDS);
        hub.check(hub.lookupPath(), HOLDS);
        report.table("Cores that the client takes", race, "client");
        report.table("Cores that the hub takes", race, "hub");
        report.line("Calls that failed and were repeated: " + failures);
        report.withinLimit(0, "Holds that lost their lease", new Figures(List.of((double) lost.get())));
    }

    private void hold(HubClient client, int n) {
        Hold.builder(client, HttpRegistry.service(n), HttpRegistry.endpoint(n))
                .onStatus(status -> (status == Hold.Status.LISTED ? listed : lost).incrementAndGet())
                .onError(failure -> failures.incrementAndGet())
                .start();
    }

    private static Map<String, Double> turn(LaunchedHub hub, int busyProcesses) throws Exception {
        List<Child> busy = Stream.generate(() -> Child.start(List.of("sha256sum", "/dev/zero"), Map.of()))
                .limit(busyProcesses)
                .toList();
        try {
            long hubBefore = hub.daemon().cpuNanos();
            long ownBefore = ownCpuNanos();
            Thread.sleep(TURN);
            double nanos = (double) TURN.toNanos();
            return Map.of(
                    "hub",
                    (hub.daemon().cpuNanos() - hubBefore) / nanos,
                    "client",
                    (ownCpuNanos() - ownBefore) / nanos);
        } finally {
            busy.forEach(Child::close);
        }
    }

    private static long ownCpuNanos() {
        return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
    }
}
