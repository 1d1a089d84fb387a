package dev.muster.tests.scenarios;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.HubProcess;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.SocketTimeoutException;
import java.net.http.HttpClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A crowd of clients, each with a Hold and a View, whose hub goes away and comes back empty. */
@Tag("long")
@Tag("alone")
class CrowdTest extends HubFixture {
    private static final int CLIENTS = 3000;
    private static final Duration OUTAGE = Duration.ofSeconds(8);
    private static final long WINDOW_NANOS = MILLISECONDS.toNanos(100);

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void retriesAreSpreadOutAndEveryoneReturns() throws Exception {
        HubProcess served = closing(new HubProcess()).start().awaitReady();
        List<View> views = gather(served);
        await().until(() -> isEveryoneThere(served, views));

        served.process().signal("KILL").awaitExit();
        List<Long> retries = turnAway(served.open, served.control);
        served.startAgain().awaitReady();
        long restarted = System.nanoTime();
        await().atMost(Duration.ofMinutes(2)).until(() -> isEveryoneThere(served, views));

        int busiest = busiestWindow(retries);
        System.out.println("%d retries, at most %d in 100 ms; all were back in %d ms"
                .formatted(retries.size(), busiest, NANOSECONDS.toMillis(System.nanoTime() - restarted)));
        assertThat(retries).hasSizeGreaterThan(CLIENTS);
        assertThat(busiest).isLessThanOrEqualTo(retries.size() / 10);
    }

    private List<View> gather(HubProcess served) throws InterruptedException {
        HttpClient shared =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        closing((AutoCloseable) shared::shutdownNow);
        List<View> views = new ArrayList<>();
        for (int i = 0; i < CLIENTS; i++) {
            HubClient client = closing(
                    HubClient.builder(HubProcess.uri(served)).httpClient(shared).connect());
            closing(Hold.builder(client, "s" + i, Endpoint.parse("10.0.0.1:80"))
                    .withdrawalDelay(Duration.ZERO)
                    .onError(expected -> {})
                    .start());
            views.add(closing(View.builder(client, "s" + i)
                            .onError(expected -> {})
                            .follow())
                    .awaitLoaded(PATIENCE));
        }
        return views;
    }

    private static boolean isEveryoneThere(HubProcess served, List<View> views) {
        return views.stream()
                        .allMatch(view -> view.status() == View.Status.CURRENT
                                && view.endpoints().size() == 1)
                && served.control.get("/v1/status").json().get("registrations").asInt() == CLIENTS;
    }

    /** Stands in for the hub during the outage, closes each connection, and returns when each came. */
    private static List<Long> turnAway(Port... ports) throws Exception {
        long end = System.nanoTime() + OUTAGE.toNanos();
        List<Future<List<Long>>> doors =
                Stream.of(ports).map(port -> turnAwayOnItsOwnThread(port, end)).toList();
        List<Long> arrivals = new ArrayList<>();
        for (Future<List<Long>> door : doors) {
            arrivals.addAll(door.get());
        }
        return arrivals.stream().sorted().toList();
    }

    /** A virtual thread would queue behind the crowd's, and then see many arrivals at once. */
    private static Future<List<Long>> turnAwayOnItsOwnThread(Port port, long endNanos) {
        FutureTask<List<Long>> door = new FutureTask<>(() -> turnAwayAt(port, endNanos));
        Thread.ofPlatform().daemon().start(door);
        return door;
    }

    private static List<Long> turnAwayAt(Port port, long endNanos) throws IOException {
        List<Long> arrivals = new ArrayList<>();
        try (ServerSocket door = new ServerSocket(port.number(), 4096, InetAddress.getLoopbackAddress())) {
            door.setSoTimeout(100);
            while (System.nanoTime() < endNanos) {
                try {
                    door.accept().close();
                    arrivals.add(System.nanoTime());
                } catch (SocketTimeoutException nobodyCame) {
                    // Time to look at the clock.
                }
            }
        }
        return arrivals;
    }

    private static int busiestWindow(List<Long> sorted) {
        int most = 0;
        for (int first = 0, last = 0; last < sorted.size(); last++) {
            while (sorted.get(last) - sorted.get(first) > WINDOW_NANOS) {
                first++;
            }
            most = Math.max(most, last - first + 1);
        }
        return most;
    }
}
