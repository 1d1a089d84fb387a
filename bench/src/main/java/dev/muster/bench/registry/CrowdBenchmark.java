package dev.muster.bench.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.bench.Race;
import dev.muster.bench.Report;
import dev.muster.discovery.Hold;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.servers.Scratch;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;

/** How soon 3,000 clients, each with a Hold and a View, are back after their hub was dead for longer than a TTL. */
public final class CrowdBenchmark {
    private static final int CLIENTS = 3000;
    private static final int ROUNDS = 3;
    private static final Duration PATIENCE = Duration.ofMinutes(2);
    private static final String WORK = "seconds";
    private static final String KEPT = "with its data folder";
    private static final String LOST = "with an empty one";

    private final LaunchedHub hub;
    private final List<Hold> holds = new ArrayList<>();
    private final List<View> views = new ArrayList<>();

    private CrowdBenchmark(LaunchedHub hub) {
        this.hub = hub;
    }

    public static void run(Report report) throws Exception {
        try (Scratch scratch = new Scratch();
                LaunchedHub hub =
                        LaunchedHub.startWith("--data", scratch.path("data").toString())) {
            CrowdBenchmark crowd = new CrowdBenchmark(hub);
            crowd.gather();
            Race race = new Race()
                    .add(KEPT, () -> crowd.outage(() -> true))
                    .add(
                            LOST,
                            () -> crowd.outage(
                                    () -> Files.move(scratch.path("data"), scratch.path("" + UUID.randomUUID()))))
                    .run(0, ROUNDS);
            report.table("Seconds from the hub's being ready until all are back", race, WORK);
            for (String how : List.of(KEPT, LOST)) {
                report.withinLimit(5, "Seconds until all are back, " + how, race.of(how, WORK));
            }
        }
    }

    /** They last as long as this process. */
    private void gather() {
        HttpClient shared = HttpClient.newHttpClient();
        for (int i = 0; i < CLIENTS; i++) {
            HubClient client = HubClient.builder("hub://127.0.0.1:" + hub.port())
                    .httpClient(shared)
                    .connect();
            holds.add(Hold.builder(client, "s" + i, HttpRegistry.endpoint(i))
                    .onError(expected -> {})
                    .start());
            views.add(View.builder(client, "s" + i).onError(expected -> {}).follow());
        }
        await(this::areAllBack);
    }

    private Map<String, Double> outage(Callable<?> meanwhile) throws Exception {
        hub.daemon().kill();
        meanwhile.call();
        await(() -> holds.stream().allMatch(hold -> hold.status() == Hold.Status.LOST));
        hub.daemon().launchAgain();
        hub.awaitReady();
        long ready = System.nanoTime();
        await(this::areAllBack);
        return Map.of(WORK, (System.nanoTime() - ready) / 1e9);
    }

    private boolean areAllBack() {
        return holds.stream().allMatch(hold -> hold.status() == Hold.Status.LISTED)
                && views.stream()
                        .allMatch(view -> view.status() == View.Status.CURRENT
                                && view.endpoints().size() == 1);
    }

    private static void await(BooleanSupplier condition) {
        Deadline deadline = Deadline.after(PATIENCE);
        while (!condition.getAsBoolean()) {
            if (deadline.hasPassed()) {
                throw new IllegalStateException("some clients never followed their hub");
            }
            LockSupport.parkNanos(MILLISECONDS.toNanos(50));
        }
    }
}
