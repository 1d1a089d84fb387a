package dev.muster.tests.hub;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.tests.support.Answer;
import dev.muster.tests.support.Events;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.HubProcess;
import dev.muster.tests.support.Line;
import dev.muster.tests.support.Owner;
import dev.muster.tests.support.Port;
import java.io.IOException;
import java.net.SocketException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Floods against a hub with default settings in a 128 MB heap. Each is refused by name, and a bystander is served. */
@Tag("long")
class CappedHeapTest extends HubFixture {
    private static final int LARGE_BODY_BYTES = 1_200_000;

    private HubProcess process;
    private Owner bystander;

    @BeforeEach
    void startTheHub() throws InterruptedException {
        process = closing(new HubProcess()).withHeap("128m").start().awaitReady();
        Answer answer = process.control
                .post("/v1/services/bystander/endpoints", "{'host':'10.0.0.1','port':80,'ttl_ms':600000}")
                .is(200);
        bystander = new Owner(process.control, answer.field("instance_id"), answer.field("credential"));
    }

    @AfterEach
    void theBystanderIsServed() throws IOException {
        assertThat(process.process().err()).noneMatch(line -> line.matches(".*(OutOf\\w*Memory|ERROR).*"));
        String heartbeat = "POST /v1/instances/" + bystander.id() + "/heartbeat HTTP/1.1\r\n" + Owner.HEADER + ": "
                + bystander.credential() + "\r\n\r\n";
        Line elsewhere = closing(new Line(process.control.openFrom("127.0.0.2", heartbeat)));
        elsewhere.answer().is(200);
        assertThat(elsewhere
                        .send(Line.get("/v1/services/bystander/endpoints"))
                        .answer()
                        .text())
                .contains("10.0.0.1:80");
    }

    private Line line(Port port) throws IOException {
        return closing(new Line(port));
    }

    /** Sends requests, a few ahead of their answers, until one is refused, and returns that answer. */
    private Answer flood(IntFunction<String> request) throws IOException {
        Line line = line(process.control);
        for (int sent = 0; sent < 100_000; sent += 10) {
            line.send(IntStream.range(sent, sent + 10).mapToObj(request).collect(Collectors.joining()));
            List<Answer> answers = new ArrayList<>();
            for (int i = 0; i < 10; i++) {
                answers.add(line.answer());
            }
            answers.removeIf(answer -> answer.status() == 200);
            if (!answers.isEmpty()) {
                return answers.getFirst();
            }
        }
        throw new AssertionError("nothing was refused");
    }

    private static String endpoint(String service, int n, String metadata) {
        return Line.post(
                "/v1/services/" + service + "/endpoints",
                "{'host':'10.0.0.1','port':80,'ttl_ms':600000,'id':'e" + n + "','metadata':{" + metadata
                        + "},'attempt':1,'attempt_key':'" + UUID.randomUUID() + "'}");
    }

    private static String largeEndpoint(int n) {
        return endpoint("large", n, "'k':'" + "v".repeat(8000) + "'");
    }

    /** Of all JSON, this takes the most memory to parse. */
    private static String denseBody(int bytes) {
        return "{'ignored':[" + "{'':0},".repeat(bytes / 7) + "0]}";
    }

    private void isFullAndStillAnswersEverything(Answer refusal, String service) {
        refusal.isError(503, "unavailable").says("max_registry_mib").hasReason("limit");
        for (String path : List.of(
                "/v1/services/" + service + "/endpoints",
                "/v1/services",
                "/v1/instances",
                "/v1/prometheus/targets",
                "/v1/endpoints?search=e",
                "/metrics")) {
            await().until(() -> process.control.get(path).status() == 200);
        }
        process.control
                .post("/v1/instances", denseBody(LARGE_BODY_BYTES / 5))
                .is(400)
                .says("peer");
    }

    @Test
    void everyLimitAtOnce() throws IOException {
        flood(n -> endpoint("s" + n, n, "'k':'" + "v".repeat(2000) + "'"))
                .isError(503, "unavailable")
                .hasReason("limit");
        for (int session = 0; session < 10; session++) {
            follow4096Services();
        }
        for (int i = 0; i < 9000; i++) {
            String request = switch (i % 4) {
                case 0 -> "GET / HTTP/1.1\r\n" + "a:\r\n".repeat(2000);
                case 1 -> Line.postHead("/v1/instances", 100_000) + " ".repeat(10_000);
                case 2 -> Line.get("/v1/instances");
                default -> Line.get("/v1/services/s" + i + "/endpoints/watch");
            };
            try {
                closing(process.control.openFrom("127.0.1." + (1 + i % 3), request));
            } catch (SocketException refused) {
                // The hub closes what is past its limit.
            }
        }
        closing(new Line(process.control.openFrom("127.0.0.2", endpoint("s1", 0, ""))))
                .answer()
                .is(200);
    }

    @Test
    void smallRegistrations() throws IOException {
        isFullAndStillAnswersEverything(flood(n -> endpoint("s" + n, n, "")), "s1");
    }

    @Test
    void largeRegistrations() throws IOException {
        isFullAndStillAnswersEverything(flood(CappedHeapTest::largeEndpoint), "large");
    }

    @Test
    void peersInManyServices() throws IOException {
        IntFunction<String> inServices = count -> Line.post(
                "/v1/instances",
                "{'peer':{'instance_id':'" + UUID.randomUUID() + "','worker_address':[129,161,120,220,15,160"
                        + ",1".repeat(4000) + "]},'extensions':{'services':["
                        + IntStream.range(0, count)
                                .mapToObj(n -> "'s" + n + "'")
                                .collect(Collectors.joining(","))
                        + "]}}");

        line(process.control).send(inServices.apply(100_000)).answer().is(400).says("max_instance_services");
        isFullAndStillAnswersEverything(flood(n -> inServices.apply(500)), "s1");
    }

    @Test
    void hugeDeepDenseAndSlowBodies() throws Exception {
        Line line = line(process.control);
        line.send(Line.postHead("/v1/instances", 200_000_000));
        line.answer().is(400).says("max_body_bytes");
        for (int i = 0; i < 200; i++) {
            line.send(" ".repeat(1_000_000));
        }
        line.send(Line.post("/v1/instances", "[".repeat(LARGE_BODY_BYTES)))
                .answer()
                .is(400)
                .says("max_json_depth");

        line.send(Line.post("/v1/instances", denseBody(LARGE_BODY_BYTES)))
                .answer()
                .is(400)
                .says("max_bodies_mib");

        String dense = Line.post("/v1/instances", denseBody(LARGE_BODY_BYTES / 5));
        List<Future<Answer>> answers = IntStream.range(0, 32)
                .mapToObj(n -> async(() -> line(process.control).send(dense).answer()))
                .toList();
        for (Future<Answer> answer : answers) {
            assertThat(answer.get().field("message")).containsAnyOf("peer", "max_bodies_mib");
        }

        for (int i = 0; i < 200; i++) {
            line(process.control).send(dense.substring(0, dense.length() - 1));
        }
        line.send(endpoint("s", 1, "")).answer().is(200);
    }

    @Test
    void watchesAndThenIdleConnections() throws IOException {
        Answer answer;
        int opened = 0;
        do {
            answer = line(process.open)
                    .send(Line.get("/v1/services/s" + opened + "/endpoints/watch"))
                    .answer();
        } while (answer.status() == 200 && ++opened < 10_000);
        answer.isError(503, "unavailable").says("max_watches");

        // Past the limit a connection is refused, or takes the place of an idle one.
        for (; opened < 10_000; opened++) {
            try {
                closing(process.open.openFrom("127.0.0.1", ""));
            } catch (SocketException refused) {
                // The hub closes what is past its limit.
            }
        }
        closing(new Line(process.control.openFrom("127.0.0.2", endpoint("s1", 1, ""))))
                .answer()
                .is(200);
    }

    @Test
    void requestsPipelinedBehindWatches() throws IOException {
        // A body first, after which the hub takes as much from the socket at each read as it ever does.
        String opening = Line.post("/v1/instances", " ".repeat(40_000));
        String queued = Line.get("/v1/services/s/watch") + Line.get("/x").repeat(2000);
        for (int i = 0; i < 1500; i++) {
            Line line = line(process.control);
            line.send(opening).answer().is(400);
            line.send(queued);
        }

        await().until(() -> process.process().err().stream().anyMatch(line -> line.contains("max_unread_mib")));
    }

    @Test
    void sessionsThatFollowMuch() throws IOException {
        for (int session = 0; session < 49; session++) {
            follow4096Services();
        }
        assertThat(follow4096Services().next("refused").toString()).contains("max_follows");
    }

    private Events follow4096Services() throws IOException {
        String secret = UUID.randomUUID().toString();
        Events events = closing(process.open.events("/v1/watch", "x-muster-session: " + secret));
        events.next("session");
        String names =
                IntStream.range(0, 4096).mapToObj(n -> "'" + secret + n + "'").collect(Collectors.joining(","));
        process.open
                .post("/v1/watch", "{'seq':1,'follow':[" + names + "]}", "x-muster-session", secret)
                .is(204);
        return events;
    }

    @Test
    void slowReadersOfALargeService() throws IOException {
        Line line = line(process.control);
        for (int n = 0; n < 1000; n++) {
            line.send(largeEndpoint(n)).answer().is(200);
        }
        List<Line> readers = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            readers.add(line(process.open)
                    .send(Line.get("/v1/services/large/endpoints").repeat(20)));
            readers.add(line(process.open).send(Line.get("/v1/services/large/endpoints/watch")));
        }

        await().until(() -> process.process().err().stream().anyMatch(logged -> logged.contains("max_unread_mib")));
        line.send(largeEndpoint(1000)).answer().is(200);
        bystander.heartbeat().is(200);
        for (Line reader : readers) {
            reader.close();
        }
        await().until(() -> process.open.get("/v1/services/large/endpoints").status() == 200);
    }
}
