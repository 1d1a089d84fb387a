package dev.muster.bench.registry;

import dev.muster.bench.BareHttp;
import dev.muster.bench.Race;
import dev.muster.bench.Report;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** The processor time that a hub spends on 10,000 watch sessions to which nothing happens. */
public final class SessionsBenchmark {
    private static final int SESSIONS = 10_000;
    private static final int KEEP_ALIVES_PER_TURN = 5;
    private static final String KEEP_ALIVE = "\r\n:\n\n";

    private SessionsBenchmark() {}

    public static void run(Report report) throws Exception {
        try (LaunchedHub hub = LaunchedHub.start("memory");
                Watchers sessions = new Watchers(List.of(hub.port()), SESSIONS)) {
            hub.fill(HttpRegistry.ENDPOINTS);
            sessions.sendEach(i -> BareHttp.request("GET", "/v1/watch?caller=c" + i, "", secret(i)));
            sessions.await("event: session");
            try (BareHttp http = new BareHttp(hub.port())) {
                for (int i = 0; i < SESSIONS; i++) {
                    String follow = "{\"seq\":1,\"follow\":[\"s" + i % 1000 + "\"]}";
                    http.exchange(BareHttp.request("POST", "/v1/watch", follow, secret(i)));
                }
            }
            sessions.await("event: snapshot");

            Race race = new Race().add("hub", () -> idle(hub, sessions)).run(2);
            report.table("Cores that 10,000 idle watch sessions take", race, "cores");
            report.withinLimit(0.2, "Cores for 10,000 idle watch sessions", race.of("hub", "cores"));
        }
    }

    private static String secret(int session) {
        return "x-muster-session: " + new UUID(0, session);
    }

    private static Map<String, Double> idle(LaunchedHub hub, Watchers sessions) throws IOException {
        long cpuBefore = hub.daemon().cpuNanos();
        long start = System.nanoTime();
        for (int i = 0; i < KEEP_ALIVES_PER_TURN; i++) {
            sessions.await(KEEP_ALIVE);
        }
        return Map.of("cores", (double) (hub.daemon().cpuNanos() - cpuBefore) / (System.nanoTime() - start));
    }
}
