package dev.muster.bench.registry;

import dev.muster.bench.Figures;
import dev.muster.bench.Report;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A day's churn on three hubs, with no pauses. Every "hour", half of 10,000 endpoints are replaced under new ids, and 50 callers
 * come and go. What the hubs hold in the last quarter of the day is compared with the second.
 */
public final class SoakBenchmark {
    private static final int HOURS = 24;
    private static final int REPLACED_AN_HOUR = HttpRegistry.ENDPOINTS / 2;
    private static final int CALLERS_AN_HOUR = 50;
    private static final int THREADS = 32;
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final Cluster<LaunchedHub> hubs;
    private final List<HubClient> providers;
    private final AtomicReferenceArray<@Nullable Lease> leases = new AtomicReferenceArray<>(HttpRegistry.ENDPOINTS);

    private SoakBenchmark(Cluster<LaunchedHub> hubs) {
        this.hubs = hubs;
        this.providers = IntStream.range(0, hubs.members().size())
                .mapToObj(this::connect)
                .toList();
    }

    public static void run(Report report) throws Exception {
        try (Cluster<LaunchedHub> hubs = LaunchedHub.startCluster(3)) {
            SoakBenchmark soak = new SoakBenchmark(hubs);
            Map<String, List<Double>> samples = new TreeMap<>();
            for (int hour = 0; hour < HOURS; hour++) {
                soak.churn(hour);
                Map<String, Double> held = soak.sample();
                held.forEach((what, figure) -> samples.computeIfAbsent(what, absent -> new ArrayList<>())
                        .add(figure));
                report.line("hour " + (hour + 1) + ": " + held);
            }
            for (LaunchedHub hub : hubs.members()) {
                hub.check(hub.lookupPath(), HttpRegistry.ENDPOINTS);
            }
            samples.forEach((what, all) -> report.withinLimit(
                    1.2,
                    what + ", the most in the last quarter over the most in the second",
                    new Figures(List.of(Collections.max(all.subList(HOURS * 3 / 4, HOURS))
                            / Collections.max(all.subList(HOURS / 4, HOURS / 2))))));
        }
    }

    private HubClient connect(int n) {
        return HubClient.builder("hub://127.0.0.1:"
                        + hubs.members().get(n % hubs.members().size()).port())
                .timeout(PATIENCE)
                .connect();
    }

    private void churn(int hour) throws Exception {
        List<HubClient> callers =
                IntStream.range(0, CALLERS_AN_HOUR).mapToObj(this::connect).toList();
        int first = hour % 2 * REPLACED_AN_HOUR;
        List<View> views = IntStream.range(0, CALLERS_AN_HOUR)
                .mapToObj(i -> View.follow(
                        callers.get(i), HttpRegistry.service(first + i * REPLACED_AN_HOUR / CALLERS_AN_HOUR)))
                .toList();
        try (ExecutorService threads = Executors.newFixedThreadPool(THREADS)) {
            List<Callable<Lease>> replacements = IntStream.range(first, first + REPLACED_AN_HOUR)
                    .<Callable<Lease>>mapToObj(n -> () -> replace(n, hour))
                    .toList();
            for (Future<Lease> done : threads.invokeAll(replacements)) {
                done.get();
            }
        }
        views.forEach(View::close);
        callers.forEach(HubClient::close);
    }

    private Lease replace(int n, int hour) {
        HubClient provider = providers.get(n % providers.size());
        Endpoint endpoint = HttpRegistry.endpoint(n);
        Lease lease = provider.register(
                HttpRegistry.service(n), endpoint.withId(endpoint.id() + hour), HttpRegistry.LONG_TTL);
        Optional.ofNullable(leases.getAndSet(n, lease)).ifPresent(old -> provider.withdraw(old, PATIENCE));
        return lease;
    }

    /** Of the hub that holds the most. */
    private Map<String, Double> sample() throws IOException, InterruptedException {
        Map<String, Double> most = new TreeMap<>();
        for (LaunchedHub hub : hubs.members()) {
            Daemon daemon = hub.daemon();
            Map.of(
                            "Live heap in MB", daemon.liveHeapMegabytes(),
                            "Threads", daemon.entriesInProc("task"),
                            "Open files", daemon.entriesInProc("fd"),
                            "Disk in MB", daemon.megabytesIn("data"))
                    .forEach((what, figure) -> most.merge(what, Math.rint(figure), Math::max));
        }
        return most;
    }
}
