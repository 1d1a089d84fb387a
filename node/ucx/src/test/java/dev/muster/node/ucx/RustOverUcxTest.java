package dev.muster.node.ucx;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.node.CallException;
import dev.muster.node.DataHandle;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.internal.transport.RemoteMemory;
import dev.muster.node.spi.Transport;
import dev.muster.node.ucx.internal.UcxEndpoint;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.servers.UcxLibrary;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

/** Java and the published Rust crate, with UCX as the only transport of each. */
@Tag("long")
@ParameterizedClass(name = "{0}")
@EnumSource(Ucx.class)
class RustOverUcxTest extends UcxFixture {
    private static final Path BUILT = Path.of(
            System.getenv().getOrDefault("XDG_CACHE_HOME", System.getProperty("user.home") + "/.cache"),
            "muster/cargo");

    private final Child rust;
    private final Target target;

    RustOverUcxTest(Ucx ucx) throws InterruptedException {
        super(ucx);
        node.handle(ECHO, Message::body);
        node.handle(Operation.bytes("swallow"), request -> {
            assertPattern(request.body(), LARGE);
            return pattern(1);
        });
        rust = Child.start(
                List.of(BUILT.resolve("debug/ucx-rust-peer").toString()),
                Map.of(
                        "LD_LIBRARY_PATH",
                        UcxLibrary.home().resolve("lib").toString(),
                        "UCX_TLS",
                        ucx.lanes,
                        "UCX_NET_DEVICES",
                        "lo",
                        "UCX_SYSV_ERROR_HANDLING",
                        "y"));
        children.add(rust);
        target = node.peer(PeerInfo.fromJson(next(rust, "peer"))).withTimeout(PATIENCE);
    }

    @BeforeAll
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    static void buildThePeer() throws InterruptedException {
        String manifest = System.getProperty("muster.root") + "/tests/rust-peer/ucx/Cargo.toml";
        List<String> build = List.of(Programs.find("rust", "cargo"), "build", "-q", "--manifest-path", manifest);
        try (Child cargo = Child.start(
                build, Map.of("UCX_DIR", UcxLibrary.home().toString(), "CARGO_TARGET_DIR", BUILT.toString()))) {
            assertThat(cargo.awaitExit(Duration.ofMinutes(29))).as("%s", cargo).isZero();
        }
    }

    private String rustCalls(String handler, int length) throws InterruptedException {
        return ask(rust, "{\"call\":[" + node.peerInfo().toJson() + ",\"" + handler + "\"," + length + "]}");
    }

    @Test
    void javaCallsRust() {
        for (int length : new int[] {0, 100, 100_000, 1_000_000}) {
            assertPattern(target.call(ECHO, pattern(length)), length);
        }
        var calls = IntStream.range(0, 2000)
                .mapToObj(i -> target.callAsync(ECHO, pattern(i)))
                .toList();
        IntStream.range(0, 2000).forEach(i -> assertPattern(calls.get(i).join(), i));
        assertThat(new String(target.call(Operation.bytes("check"), pattern(LARGE)), UTF_8))
                .isEqualTo("" + LARGE);
    }

    @Test
    void rustCallsJava() throws Exception {
        for (int length : new int[] {0, 100, 100_000, 1_000_000}) {
            assertThat(rustCalls("echo", length)).isEqualTo("" + length);
        }
        assertThat(rustCalls("swallow", LARGE)).isEqualTo("1");
    }

    @Test
    void javaReadsRustsRegisteredMemory() throws Exception {
        assertPattern(node.rendezvous().take(DataHandle.parse(ask(rust, "{\"stage\":" + LARGE + "}"))), LARGE);
        assertThat(transport.bytesRead()).isEqualTo(ucx == Ucx.TCP ? 0 : LARGE);
    }

    @Test
    void rustIsServedChunksSinceItMightHaveTheOwnerEmulateTheRead() throws Exception {
        rustCalls("echo", 1);
        DataHandle handle = node.rendezvous().stage(pattern(LARGE));
        assertThat(ask(rust, "{\"get\":\"" + handle + "\"}")).isEqualTo("" + LARGE);
        assertThat(transport.registrations()).isZero();
    }

    /** Only between adapters would a node lend to Rust, so this one is made to. */
    @Test
    void rustReadsByMustersDescriptor() throws Exception {
        UcxEndpoint real = (UcxEndpoint) ucx.builder().build();
        AtomicInteger chunks = new AtomicInteger();
        InvocationHandler lending = (proxy, method, args) -> switch (method.getName()) {
            case "allowsReads" -> true;
            case "start" ->
                real.start((frame, source) -> {
                    chunks.addAndGet(new String(frame.header(), UTF_8).contains("_rv_pull") ? 1 : 0);
                    ((Transport.Receiver) args[0]).received(frame, source);
                });
            default -> method.invoke(real, args);
        };
        Object generous =
                Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {RemoteMemory.class}, lending);
        try (Node owner = Node.builder().transport((Transport) generous).start()) {
            owner.handle(ECHO, Message::body);
            ask(rust, "{\"call\":[" + owner.peerInfo().toJson() + ",\"echo\",1]}");
            DataHandle handle = owner.rendezvous().stage(pattern(LARGE));
            assertThat(ask(rust, "{\"get\":\"" + handle + "\"}")).isEqualTo("" + LARGE);
            assertThat(chunks).hasValue(0);
            owner.rendezvous().release(handle);
            await().until(() -> real.registrations() == 0);
        }
    }

    @Test
    void aDrainOnEitherSideFailsTheOthersCall() throws Exception {
        target.call(ECHO, pattern(1));
        rustCalls("echo", 1);
        node.beginDrain();
        assertThat(rustCalls("echo", 1)).contains("shutting down");
        ask(rust, "\"drain\"");
        assertThatThrownBy(() -> target.call(ECHO, pattern(1)))
                .isInstanceOfSatisfying(
                        CallException.class, e -> assertThat(e.outcome()).isEqualTo(CallException.Outcome.NOT_RUN));
    }

    @Test
    void headersBeyondUcxsLimitFailOneCallAlone() {
        Target laden = target;
        for (int i = 0; i < 14; i++) {
            laden = laden.withHeader("h" + i, "x".repeat(1000));
        }
        assertThat(laden.callAsync(ECHO, pattern(1)))
                .failsWithin(PATIENCE)
                .withThrowableThat()
                .withMessageContaining("UCX's limit");
        assertPattern(target.call(ECHO, pattern(1)), 1);
    }
}
