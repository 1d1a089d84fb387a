package dev.muster.tests.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.hub.server.Extension;
import dev.muster.hub.server.Routes;
import dev.muster.hub.testkit.Gate;
import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Line;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a connection may hold of the hub: its place, the body that it sends and the answers that it leaves unread. */
class ConnectionLimitsTest extends HubFixture {
    private static final String HEALTH = Line.get("/v1/health");
    private static final String SESSION = UUID.randomUUID().toString();
    private static final String LARGE = "/v1/services/large/endpoints";

    private Line line(Port port) throws IOException {
        return closing(new Line(port));
    }

    private Answer ask(Port port, String request) throws IOException {
        try (Line line = new Line(port)) {
            return line.send(request).answer();
        }
    }

    /** A list of 8 MB, which is more than a socket's buffers take. A control character takes six bytes of JSON. */
    private void fillALargeService() throws IOException {
        Line line = line(control);
        for (int i = 1; i <= 170; i++) {
            line.send(Line.post(
                            LARGE,
                            "{'host':'10.0.0.1','port':" + i + ",'metadata':{'k':'" + "\\u0001".repeat(8000) + "'}}"))
                    .answer()
                    .is(200);
        }
    }

    @Test
    void connectionsPastTheLimitAreToldSoAndAnotherClientKeepsAShare() throws IOException {
        set("max_connections", 8, "max_watches", 100);
        start();
        List<Line> held = new ArrayList<>();
        for (int i = 0; i < 7; i++) {
            held.add(line(open));
            held.getLast().send(Line.get("/v1/services/s/watch")).answer().is(200);
        }
        Line surplus = line(control);
        assertThat(line(control).ends()).as("past even the surplus").isTrue();
        surplus.send(HEALTH)
                .answer()
                .isError(503, "unavailable")
                .says("max_connections")
                .hasReason("limit");
        assertThat(surplus.ends()).isTrue();
        closing(new Line(control.openFrom("127.0.0.2", HEALTH))).answer().is(200);
    }

    @Test
    void anIdleConnectionGivesWayToANewOneButNotToAClientThatHoldsMore() throws IOException {
        set("max_connections", 8, "read_timeout_ms", 60_000);
        start();
        Line modest = closing(new Line(open.openFrom("127.0.0.2", HEALTH)));
        modest.answer().is(200);
        Events watch = closing(open.events("/v1/services/s/watch"));
        watch.next("initial");
        List<Line> idle = new ArrayList<>();
        for (int i = 0; i < 5; i++) {
            idle.add(line(open).send(HEALTH));
            idle.getLast().answer().is(200);
        }

        await().ignoreExceptions()
                .until(() -> ask(control, Line.post("/v1/services/s/endpoints", "{'host':'h','port':1}"))
                                .status()
                        == 200);

        assertThat(idle.getFirst().ends()).isTrue();
        modest.send(HEALTH).answer().is(200);
        watch.next("added");
    }

    @Test
    void aLaterRequestsHeadHasTheReadTimeoutToo() throws IOException {
        set("read_timeout_ms", 200);
        start();
        Line idle = line(open).send(Line.postHead("/v1/watch", 2));
        ask(open, HEALTH).is(200);
        idle.send("{}").answer().is(400);
        Line dawdler = line(open);
        dawdler.send(HEALTH).answer().is(200);

        assertThat(dawdler.send("GET /v1/hea").ends()).isTrue();
        idle.send(HEALTH).answer().is(200);
    }

    @Test
    void aBodyThatIsDeclaredTooLargeIsRefusedBeforeItIsSent() throws IOException {
        start();

        ask(control, Line.postHead("/v1/instances", 3_000_000))
                .isError(400, "bad_request")
                .says("max_body_bytes");
    }

    @Test
    void soIsAChunkedOneOnceItHasGrownSo() throws IOException {
        set("max_body_bytes", 24);
        start();

        ask(
                        control,
                        "POST /v1/instances HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
                                + ("d\r\n" + " ".repeat(13) + "\r\n").repeat(2))
                .isError(400, "bad_request")
                .says("max_body_bytes");
    }

    @Test
    void largeBodiesShareALimitWhichSmallOnesPass() throws IOException {
        set("max_bodies_mib", 1, "read_timeout_ms", 60_000);
        start();
        String large = Line.post("/v1/services/s/endpoints", "{'host':'h','port':1}" + " ".repeat(600_000));
        ask(control, large).is(200);
        ask(control, large).is(200);

        Line slow = line(control).send(Line.postHead("/v1/instances", 2_000_000) + " ".repeat(1_500_000));
        List<Line> slowOnes = new ArrayList<>(List.of(slow));
        // A body that overlaps with the slow one's arrival can have that one refused instead, so another is sent.
        await().until(() -> {
            if (ask(control, large).text().contains("max_bodies_mib")) {
                return true;
            }
            slowOnes.add(line(control).send(Line.postHead("/v1/instances", 2_000_000) + " ".repeat(1_500_000)));
            return false;
        });
        newOwner().register();

        for (Line line : slowOnes) {
            line.close();
        }
        await().until(() -> ask(control, large).status() == 200);
    }

    @Test
    void pipelinedRequestsWaitForTheirReader() throws IOException {
        start();
        fillALargeService();
        Line line =
                line(control).send(Line.get(LARGE) + Line.post("/v1/services/s/endpoints", "{'host':'h','port':1}"));

        stays(() -> listedIds("s").isEmpty());
        line.answer().is(200);
        line.answer().is(200);
        assertThat(listedIds("s")).containsExactly("h:1");
    }

    @Test
    void aClientThatNeverReadsItsAnswerLosesItsConnection() throws IOException {
        set("idle_timeout_ms", 500, "read_timeout_ms", 60_000);
        start();
        fillALargeService();
        Socket stopped = closing(open.open(Line.get(LARGE)));
        await().until(() -> isReset(stopped));
    }

    /** Finds out by writing, since reading would make it a reader that keeps up. */
    private static boolean isReset(Socket socket) throws IOException {
        try {
            socket.getOutputStream().write('\n');
            return false;
        } catch (SocketException reset) {
            return true;
        }
    }

    @Test
    void readersThatHaveStoppedGiveWayToOneThatReads() throws IOException {
        set("max_unread_mib", 1, "read_timeout_ms", 700);
        start();
        fillALargeService();
        Supplier<String> log = captureLog();
        Events session = closing(open.events("/v1/watch", "x-muster-session: " + SESSION));
        session.next("session");
        for (int i = 0; i < 16 * Runtime.getRuntime().availableProcessors(); i++) {
            closing(open.open(Line.get(LARGE + "/watch")));
        }
        await().until(() -> log.get().contains("max_unread_mib"));
        await().until(() -> Integer.parseInt(open.get("/v1/status").field("watches"))
                <= 1 + 6 * Runtime.getRuntime().availableProcessors());

        open.post("/v1/watch", "{'seq':1,'follow':['large']}", "x-muster-session", SESSION)
                .is(204);
        assertThat(session.frameStart(15)).isEqualTo("event: snapshot");
    }

    @Test
    void aReaderThatHasStoppedMayNotHoldOnToAListThatHasBeenRewritten() throws IOException {
        set("max_unread_mib", 1);
        start();
        fillALargeService();
        Socket first = closing(open.open(Line.get(LARGE)));
        Socket second = closing(open.open(Line.get(LARGE + "/watch")));
        assertThat(List.of(
                        first.getInputStream().read(), second.getInputStream().read()))
                .containsOnly((int) 'H');
        stays(() -> !isReset(first) && !isReset(second));

        fillALargeService();

        await().until(() -> isReset(first) && isReset(second));
    }

    @Test
    void aSessionThatFallsBehindIsToldOfAnIdThatCameAndWentUnseen() throws IOException {
        start();
        fillALargeService();
        Events session = closing(open.events("/v1/watch", "x-muster-session: " + SESSION));
        session.next("session");
        open.post("/v1/watch", "{'seq':1,'follow':['s','large']}", "x-muster-session", SESSION)
                .is(204);
        session.next("snapshot");

        plain("s", "'host':'h','port':1").unregister().is(204);

        session.next("snapshot");
        assertThat(session.next("change").get("removed").toString()).isEqualTo("[\"h:1\"]");
    }

    @Test
    void aLongListingComesWholeInChunksOrOverOldHttpUntilTheEnd() throws IOException {
        start();
        fillALargeService();
        Answer chunked = open.get("/v1/prometheus/targets");
        assertThat(chunked.json()).hasSize(170);
        assertThat(chunked.headers().firstValue("transfer-encoding")).hasValue("chunked");
        try (Socket old = open.open("GET /v1/prometheus/targets HTTP/1.0\r\nConnection: keep-alive\r\n\r\n")) {
            assertThat(new String(old.getInputStream().readAllBytes(), UTF_8)
                            .split("\r\n\r\n", 2)[1].equals(chunked.text()))
                    .isTrue();
        }
    }

    @Test
    void aBodyWhoseValuesWouldNotFitIsRefusedUnparsed() throws IOException {
        set("max_bodies_mib", 1);
        start();
        ask(control, Line.post("/v1/instances", "[" + "{},".repeat(10_000) + "0]"))
                .isError(400, "bad_request")
                .says("max_bodies_mib");
    }

    @Test
    void anAnswerForAClientThatHasGoneHoldsNothing() throws Exception {
        set("max_unread_mib", 1);
        Gate gate = closing(new Gate());
        start(new Extension<Void, Void>() {
            @Override
            public String name() {
                return "large";
            }

            @Override
            public Class<Void> payloadType() {
                return Void.class;
            }

            @Override
            public void publicRoutes(Routes routes) {
                routes.get("/", request -> {
                    gate.pass();
                    return "x".repeat(900_000);
                });
            }
        });
        try (Socket leaving = open.openFrom("127.0.0.1", Line.get("/v1/ext/large"))) {
            gate.awaitReached();
        }
        ask(open, HEALTH).is(200);
        ask(open, HEALTH).is(200);
        gate.open();
        await().until(() -> open.get("/metrics").text().contains("route=\"/v1/ext/large\",status=\"2xx\"} 1"));

        open.get("/v1/ext/large").is(200);
    }

    @Test
    void aRequestWithOverAHundredHeadersIsRefused() throws IOException {
        start();
        ask(open, "GET /v1/services HTTP/1.1\r\n" + "a:\r\n".repeat(100) + "\r\n")
                .is(200);
        ask(open, "GET /v1/services HTTP/1.1\r\n" + "a:\r\n".repeat(101) + "\r\n")
                .isError(400, "bad_request")
                .says("100 headers");
    }

    @Test
    void aClientThatHasFinishedSendingStillGetsItsLookup() throws IOException {
        start();
        Socket socket = closing(control.open(Line.get(LARGE)));
        socket.shutdownOutput();
        assertThat(new String(socket.getInputStream().readAllBytes(), UTF_8)).startsWith("HTTP/1.1 200");
    }

    @ParameterizedTest
    @ValueSource(strings = {"GET / HTTP/1.1\r\n", "POST /x HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n"})
    void unfinishedHeadersAndTrailersCountAsUnread(String opening) throws IOException {
        set("max_unread_mib", 1, "read_timeout_ms", 60_000);
        start();
        Supplier<String> log = captureLog();
        for (int i = 0; i < 8; i++) {
            line(open).send(opening + "a:\r\n".repeat(2000));
        }
        await().until(() -> log.get().contains("max_unread_mib"));
        ask(open, HEALTH).is(200);
    }

    @Test
    void anOverlongRequestLineOrHeadIsAnErrorBodyThatGivesTheLimit() throws IOException {
        start();

        ask(open, Line.get("/" + "a".repeat(4200))).isError(400, "bad_request").says("4096");
        ask(open, "GET /v1/health HTTP/1.1\r\nHost: " + "h".repeat(8300) + "\r\n\r\n")
                .isError(400, "bad_request")
                .says("8192");
    }
}
