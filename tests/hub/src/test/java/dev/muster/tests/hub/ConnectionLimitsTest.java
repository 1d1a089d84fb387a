package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.Line;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** What a connection may hold of the hub: its place, the body that it sends and the answers that it leaves unread. */
class ConnectionLimitsTest extends HubFixture {
    private static final String HEALTH = Line.get("/v1/health");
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
    void connectionsPastTheLimitAreToldSoAndTheControlPortKeepsAShare() throws IOException {
        set("max_connections", 8);
        start();
        List<Line> held = new ArrayList<>();
        for (int i = 0; i < 7; i++) {
            held.add(line(open));
            held.getLast().send(HEALTH).answer().is(200);
        }
        line(control).send(HEALTH).answer().is(200);

        Line surplus = line(control).send(HEALTH);
        surplus.answer().isError(503, "unavailable").says("max_connections").hasReason("limit");
        assertThat(surplus.ends()).isTrue();
        assertThat(line(open).ends()).as("past even the surplus").isTrue();
        held.getFirst().send(HEALTH).answer().is(200);

        held.getFirst().close();
        await().ignoreExceptions().until(() -> ask(control, HEALTH).status() == 200);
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
        set("max_unread_mib", 1, "idle_timeout_ms", 500, "read_timeout_ms", 60_000);
        start();
        fillALargeService();
        Line stopped = line(open).send(Line.get(LARGE));
        assertThat(stopped.ends()).isFalse();

        await().until(() -> ask(open, Line.get(LARGE)).status() == 200);
        assertThatThrownBy(() -> {
                    while (!stopped.ends()) {}
                })
                .isInstanceOf(SocketException.class);
    }

    @Test
    void slowReadersHoldUpLargeAnswersOnlyUntilTheyAreCutOff() throws IOException {
        set("max_unread_mib", 1, "read_timeout_ms", 700);
        start();
        fillALargeService();
        String secret = UUID.randomUUID().toString();
        Events session = closing(open.events("/v1/watch", "x-muster-session: " + secret));
        session.next("session");
        closing(open.events(LARGE + "/watch"));

        await().until(() -> open.get(LARGE).text().contains("max_unread_mib"));
        open.post("/v1/watch", "{'seq':1,'follow':['large']}", "x-muster-session", secret)
                .is(204);
        assertThat(listedIds("small")).isEmpty();

        await().until(() -> open.get("/v1/status").field("watches").equals("1"));
        assertThat(session.frameStart(15)).isEqualTo("event: snapshot");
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
