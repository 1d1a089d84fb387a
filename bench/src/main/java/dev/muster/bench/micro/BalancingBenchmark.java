package dev.muster.bench.micro;

import dev.muster.bench.Race;
import dev.muster.bench.Report;
import dev.muster.discovery.BalancingPolicy;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MemoryRegistry;
import dev.muster.discovery.Pick;
import dev.muster.discovery.Selection;
import dev.muster.discovery.View;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Callers that share a View of five providers, one of which is ten times slower. A call is a pause, with its Pick open. */
public final class BalancingBenchmark {
    private static final int CALLERS = 16;
    private static final int CALLS_EACH = 500;
    private static final Duration FAST = Duration.ofMillis(2);
    private static final int SLOW_PORT = 1;
    private static final int PICKS = 2_000_000;

    /** Keeps each Pick alive, as a call does, so that the compiler cannot do without it. */
    @SuppressWarnings("UnusedVariable")
    private static volatile @Nullable Pick escaped;

    private BalancingBenchmark() {}

    public static void run(Report report) throws Exception {
        try (MemoryRegistry registry = MemoryRegistry.withoutExpiry()) {
            for (int port = 1; port <= 5; port++) {
                registry.register("s", Endpoint.of("127.0.0.1", port), Duration.ofHours(1));
            }
            View view = View.follow(registry, "s").awaitLoaded(Duration.ofSeconds(30));
            Race calls = new Race()
                    .add("random", () -> call(view.all()))
                    .add("least loaded", () -> call(view.using(BalancingPolicy.LEAST_LOADED)))
                    .run(1);
            report.table("The 90th percentile, in milliseconds", calls, "p90");
            report.atMost(
                    1 / 3.0,
                    "p90 with a slow provider, least loaded over random",
                    calls.of("least loaded", "p90").over(calls.of("random", "p90")));

            Race picks = new Race().add("by key", () -> pick(view.all(), "user"));
            for (BalancingPolicy policy : BalancingPolicy.values()) {
                picks.add(policy.name(), () -> pick(view.using(policy), null));
            }
            picks.run(2);
            report.table("Nanoseconds for a pick and its close", picks, "time");
            report.table("Bytes allocated", picks, "bytes");
            report.withinLimit(40, "Bytes that a pick allocates", picks.highest("", "bytes"));
        }
    }

    private static Map<String, Double> call(Selection selection) {
        double[] millis = new double[CALLERS * CALLS_EACH];
        try (ExecutorService callers = Executors.newFixedThreadPool(CALLERS)) {
            IntStream.range(0, millis.length)
                    .forEach(call -> callers.execute(() -> {
                        long start = System.nanoTime();
                        try (Pick pick = selection.pick()) {
                            LockSupport.parkNanos(
                                    FAST.toNanos() * (pick.endpoint().port() == SLOW_PORT ? 10 : 1));
                        }
                        millis[call] = (System.nanoTime() - start) / 1e6;
                    }));
        }
        Arrays.sort(millis);
        return Map.of("p90", millis[millis.length * 9 / 10]);
    }

    private static Map<String, Double> pick(Selection selection, @Nullable String key) {
        var threads = (com.sun.management.ThreadMXBean) java.lang.management.ManagementFactory.getThreadMXBean();
        long bytes = threads.getCurrentThreadAllocatedBytes();
        long start = System.nanoTime();
        for (int i = 0; i < PICKS; i++) {
            try (Pick pick = selection.pick(key)) {
                escaped = pick;
            }
        }
        return Map.of(
                "time", (double) (System.nanoTime() - start) / PICKS,
                "bytes", (double) (threads.getCurrentThreadAllocatedBytes() - bytes) / PICKS);
    }
}
