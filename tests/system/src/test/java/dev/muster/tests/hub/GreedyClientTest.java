package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.net.OpenFiles;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.HubProcess;
import dev.muster.tests.support.Line;
import dev.muster.tests.support.Owner;
import dev.muster.tests.support.Port;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * One client takes all that it can from a hub with default settings in a 256 MB heap. Meanwhile another, at another address
 * unless a test says otherwise, goes on renewing, registering and loading Views.
 */
@Tag("long")
class GreedyClientTest extends HubFixture {
    private static final String ELSEWHERE = "127.0.0.4";
    private static final String LARGE = "/v1/services/large/endpoints";
    private static final int LARGE_ENDPOINTS = 3000;

    /** This JVM needs some files for itself. */
    private static final long MAX_SOCKETS = OpenFiles.limit() * 4L / 5;

    private final Queue<Socket> held = new ConcurrentLinkedQueue<>();
    private final List<Future<?>> loops = new ArrayList<>();
    private HubProcess process;
    private Future<?> renewer;
    private volatile boolean done;
    private volatile boolean renewsNoMore;

    private interface Step {
        void run(int n) throws Exception;
    }

    @BeforeEach
    void startTheHubAndARenewer() throws Exception {
        process = closing(new HubProcess()).withHeap("256m").start().awaitReady();
        closing(this::closeHeld);
        Answer registered = ask(process.control, Line.post("/v1/services/other/endpoints", "{'host':'h','port':1}"))
                .is(200);
        String heartbeat =
                "POST /v1/instances/" + registered.field("instance_id") + "/heartbeat HTTP/1.1\r\nHost: localhost\r\n"
                        + Owner.HEADER + ": " + registered.field("credential") + "\r\n\r\n";
        // As curl does, it opens a connection for each renewal, and tries none again.
        renewer = async(() -> {
            await().atMost(Duration.ofMinutes(10))
                    .pollInterval(Duration.ofMillis(250))
                    .until(() -> {
                        ask(process.control, heartbeat).is(200);
                        return renewsNoMore;
                    });
            return null;
        });
    }

    @AfterEach
    void theHubIsWholeWhenTheClientStops() throws Exception {
        done = true;
        for (Future<?> loop : loops) {
            loop.get();
        }
        closeHeld();
        await().until(() -> process.open.get("/v1/status").field("watches").equals("0"));
        othersAreServed("other", 1);
        renewsNoMore = true;
        renewer.get();
        assertThat(process.process().err()).noneMatch(line -> line.matches(".*(OutOf\\w*Memory|ERROR|LEAK).*"));
    }

    private void closeHeld() throws IOException {
        for (Socket socket = held.poll(); socket != null; socket = held.poll()) {
            socket.close();
        }
    }

    private static Answer ask(Port port, String request) throws IOException {
        try (Line line = new Line(port)) {
            return line.send(request).answer();
        }
    }

    private void othersAreServed(String service, int endpoints) throws Exception {
        try (HubClient client = HubClient.connect(HubProcess.uri(process));
                View view = View.follow(client, service)) {
            Lease lease = client.register("new", Endpoint.of("h", 1), Duration.ofMinutes(1));
            assertThat(view.awaitLoaded(PATIENCE).endpoints()).hasSize(endpoints);
            client.renew(lease);
            client.deregister(lease);
        }
    }

    private static String endpoint(String service, int n, String text) {
        return Line.post(
                "/v1/services/" + service + "/endpoints",
                "{'host':'h','port':1,'ttl_ms':86400000,'id':'e" + n + "','metadata':{'k':'" + text + "'}}");
    }

    /** A list of 24 MB. */
    private void fillALargeService() throws IOException {
        try (Line line = new Line(process.control.openFrom("127.0.0.3", ""))) {
            for (int n = 0; n < LARGE_ENDPOINTS; n++) {
                line.send(endpoint("large", n, "v".repeat(8000))).answer().is(200);
            }
        }
    }

    /** Repeats a step in the background until the test ends, and returns once it has run {@code atFirst} times. */
    private void keepDoing(int atFirst, int atMost, Step step) {
        AtomicInteger steps = new AtomicInteger();
        Future<?> loop = async(() -> {
            while (!done && steps.get() < atMost) {
                try {
                    step.run(steps.getAndIncrement());
                } catch (SocketException | EOFException cutOff) {
                    // The hub may end any of this client's connections.
                }
            }
            return null;
        });
        loops.add(loop);
        await().atMost(Duration.ofMinutes(2)).until(() -> steps.get() >= atFirst || loop.isDone());
    }

    private void reopenWatches(String from) {
        Queue<Socket> latest = new ArrayDeque<>();
        keepDoing(1000, 20_000, n -> {
            Socket watch = (n % 2 == 0 ? process.open : process.control).openFrom(from, Line.get(LARGE + "/watch"));
            held.add(watch);
            latest.add(watch);
            if (latest.size() > 20) {
                latest.remove().close();
            }
            watch.getInputStream().read();
        });
    }

    private void hold(String from, Port port, int count, String request) throws IOException {
        for (int n = 0; n < Math.min(count, MAX_SOCKETS); n++) {
            try {
                held.add(port.openFrom(from, request));
            } catch (SocketException refused) {
                // The hub closes what is past its limit.
            }
        }
    }

    private void registerUntilRefused() throws IOException {
        try (Line line = new Line(process.control.openFrom(ELSEWHERE, ""))) {
            for (int sent = 0; sent < 500_000; sent += 50) {
                line.send(IntStream.range(sent, sent + 50)
                        .mapToObj(n -> endpoint("greedy" + n % 100, n, "v".repeat(3000)))
                        .collect(Collectors.joining()));
                for (int i = 0; i < 50; i++) {
                    Answer answer = line.answer();
                    if (answer.status() != 200) {
                        answer.isError(503, "unavailable").hasReason("limit").says("max_registry_mib");
                        return;
                    }
                }
            }
        }
        throw new AssertionError("nothing was refused");
    }

    @ParameterizedTest
    @ValueSource(strings = {ELSEWHERE, "127.0.0.1"})
    void reopensWatchesOfALargeServiceAndLeavesThousandsUnread(String from) throws Exception {
        fillALargeService();
        reopenWatches(from);
        othersAreServed("large", LARGE_ENDPOINTS);

        hold(from, process.open, 11_000, Line.get(LARGE + "/watch"));
        othersAreServed("other", 1);
        othersAreServed("large", LARGE_ENDPOINTS);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void leavesConnectionsIdle(boolean onControlPort) throws Exception {
        hold(ELSEWHERE, onControlPort ? process.control : process.open, 15_000, "");
        othersAreServed("other", 1);
    }

    @Test
    void registersFreshIdsForADay() throws Exception {
        registerUntilRefused();
        othersAreServed("other", 1);
    }

    @Test
    void doesAllThatAtOnceWhileItListsEverythingAndRewritesTheLargeService() throws Exception {
        fillALargeService();
        registerUntilRefused();
        hold(ELSEWHERE, process.open, 11_000, Line.get(LARGE + "/watch"));
        reopenWatches(ELSEWHERE);
        keepDoing(20, 1000, n -> {
            Socket listing = process.open.openFrom(
                    ELSEWHERE, Line.get(n % 4 == 0 ? "/v1/endpoints?limit=1000&search=v" : "/v1/prometheus/targets"));
            held.add(listing);
            listing.getInputStream().read();
        });
        Line writer = closing(new Line(process.control.openFrom("127.0.0.3", "")));
        keepDoing(LARGE_ENDPOINTS, 3 * LARGE_ENDPOINTS, n -> {
            writer.send(endpoint(
                            "large",
                            n % LARGE_ENDPOINTS,
                            String.valueOf(n / LARGE_ENDPOINTS).repeat(8000)))
                    .answer();
            if (n % 100 == 0) {
                held.add(process.open.openFrom(ELSEWHERE, Line.get(LARGE)));
            }
        });

        othersAreServed("other", 1);
        othersAreServed("large", LARGE_ENDPOINTS);
    }
}
