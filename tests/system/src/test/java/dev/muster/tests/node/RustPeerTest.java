package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.muster.node.CallException.Outcome;
import dev.muster.node.Dispatch;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import dev.muster.node.spi.Transport;
import dev.muster.tests.servers.Child;
import dev.muster.tests.support.Answer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Java and the published Rust crate call each other. */
@Tag("long")
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"tcp", "uds", "quic", "grpc", "zmq"})
class RustPeerTest extends NodeFixture {
    private static final Operation<Add, Sum> ADD = Operation.json("add", Add.class, Sum.class);
    private static final Operation<String, String> ECHO = Operation.text("echo");
    private static final Operation<String, String> NOTE = Operation.text("note");
    private static final Operation<String, String> FAIL = Operation.text("fail");
    private static Path program;

    public record Add(long a, long b) {}

    public record Sum(long sum) {}

    private final String transport;
    private final List<String> notes = new CopyOnWriteArrayList<>();
    private Child rust;
    private Node java;
    private PeerInfo rustInfo;
    private Target toRust;

    RustPeerTest(String transport) {
        this.transport = transport;
    }

    @BeforeAll
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    static void buildThePeer() throws InterruptedException {
        program = RustPeers.build(".", "rust-peer");
    }

    @BeforeEach
    void startBoth(@TempDir Path folder) throws InterruptedException {
        boolean uds = transport.equals("uds");
        List<String> command = uds
                ? List.of(program.toString(), "uds", folder.resolve("rust").toString())
                : List.of(program.toString(), transport);
        rust = closing(Child.start(command, Map.of()));
        java = closing((uds ? Node.builder().uds(folder.resolve("java")) : Loopback.node(transport))
                .maxStagedBytes(4 << 20)
                .start());
        rustInfo = PeerInfo.fromJson(rust.awaitLine("instance_id"));
        toRust = java.peer(rustInfo);
        java.handle(ECHO, Message::body);
        java.handle(ADD, request -> new Sum(request.body().a() + request.body().b()));
        java.handle(
                NOTE,
                Dispatch.inline(),
                request -> String.valueOf(notes.add(request.body().length() + " " + request.headers())));
        java.handle(FAIL, request -> {
            throw new IllegalStateException("on purpose");
        });
    }

    /** Has Rust call Java, and gives {@code ok} with the reply or {@code error} with its text. */
    private JsonNode fromRust(String mode, String handler, String body, int repeat, Map<String, String> headers)
            throws InterruptedException {
        Map<String, Object> command =
                new HashMap<>(Map.of("mode", mode, "handler", handler, "body", body, "repeat", repeat));
        command.put("peer", Answer.parse(java.peerInfo().toJson()));
        command.put("headers", headers);
        rust.send(JsonMapper.shared().writeValueAsString(command));
        return Answer.parse(rust.awaitLine("{"));
    }

    private JsonNode fromRust(String mode, String handler, String body) throws InterruptedException {
        return fromRust(mode, handler, body, 1, null);
    }

    @Test
    void javaCallsRustInEveryMode() {
        assertThat(toRust.call(ECHO, "héllo")).isEqualTo("héllo");
        assertThat(toRust.call(ADD, new Add(3, 4))).isEqualTo(new Sum(7));
        assertThat(toRust.withHeader("k", "é").call(Operation.text("headers"), ""))
                .isEqualTo("{\"k\":\"é\"}");
        toRust.sendAcknowledged(NOTE, "acked");
        toRust.send(NOTE, "fired");
        await().until(() -> toRust.call(Operation.text("notes"), "").equals("acked,fired"));
        String mebibyte = "0123456789abcdef".repeat(1 << 16);
        assertThat(toRust.call(ECHO, mebibyte).equals(mebibyte)).isTrue();
    }

    @Test
    void aQuicConnectionToRustOutlivesTheTimeForAKeepAlive() throws IOException {
        assumeTrue(transport.equals("quic"));
        Transport dialler = Loopback.transport(transport);
        closing(dialler::shutdown);
        dialler.start((frame, source) -> {});
        CompletableFuture<IOException> closed = new CompletableFuture<>();

        dialler.connect(rustInfo.address().entries().get(transport), closed::complete);
        await().during(Duration.ofMillis(2500)).until(() -> !closed.isDone());
    }

    @Test
    void rustCallsJavaInEveryMode() throws Exception {
        assertThat(fromRust("unary", "echo", "héllo").get("ok").asString()).isEqualTo("héllo");
        assertThat(fromRust("typed", "add", "{\"a\":3,\"b\":4}").at("/ok/sum").asInt())
                .isEqualTo(7);
        assertThat(fromRust("ack", "note", "a", 1, Map.of("k", "é")).has("ok")).isTrue();
        assertThat(fromRust("fire", "note", "bb").has("ok")).isTrue();
        await().until(() -> notes.equals(List.of("1 {k=é}", "2 {}")));
    }

    @Test
    void javaPullsWhatRustStagesInEveryModeUpToItsLimit() throws Exception {
        String unit = "0123456789abcde";
        assertThat(fromRust("unary", "echo", unit, 70_000, null)
                        .get("ok")
                        .asString()
                        .equals(unit.repeat(70_000)))
                .isTrue();
        assertThat(fromRust("ack", "note", "x", 1 << 20, Map.of("k", "v")).has("ok"))
                .isTrue();
        fromRust("fire", "note", "x", 1 << 20, null);
        await().until(() -> notes.equals(List.of("1048576 {k=v}", "1048576 {}")));
        assertThat(fromRust("unary", "echo", "x", 5 << 20, null).get("error").asString())
                .contains("maxStagedBytes");
    }

    @Test
    void aRequestAboveWhatRustTakesInOneFrameIsStaged() {
        assertThat(toRust.call(Operation.text("length"), "x".repeat((4 << 20) - 8)))
                .isEqualTo("4194296");
    }

    @Test
    void errorsCrossInBothDirections() throws Exception {
        assertThat(failure(Outcome.FAILED, toRust.callAsync(FAIL, ""))).hasMessageEndingWith("failed on purpose");
        failure(Outcome.FAILED, toRust.sendAcknowledgedAsync(FAIL, ""));
        failure(Outcome.FAILED, toRust.callAsync(Operation.text("add"), "{}"));
        failure(Outcome.FAILED, toRust.callAsync(Operation.text("panic"), ""));
        failure(Outcome.NOT_RUN, toRust.callAsync(WORK, ""));
        failure(Outcome.NOT_RUN, toRust.sendAcknowledgedAsync(WORK, ""));
        for (String mode : List.of("unary", "ack", "typed")) {
            assertThat(fromRust(mode, "fail", "").get("error").asString())
                    .contains("IllegalStateException: on purpose");
        }
        assertThat(fromRust("unary", "absent", "").get("error").asString()).contains("absent");
    }

    @Test
    void aDrainRefusesInBothDirections() throws Exception {
        toRust.call(ECHO, "");
        java.beginDrain();
        if (transport.equals("zmq")) {
            // Rust never reads its DEALER, so its caller cannot hear the refusal.
            fromRust("fire", "note", "");
            await().until(() -> java.stats().requestsRefused() == 1);
        } else {
            assertThat(fromRust("unary", "echo", "").get("error").asString()).contains("shutting down");
        }
        fromRust("drain", "", "");
        assertThat(failure(Outcome.NOT_RUN, toRust.callAsync(ECHO, ""))).hasMessageContaining("shutting down");
    }
}
