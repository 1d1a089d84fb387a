package dev.muster.tests.node;

import static dev.muster.tests.node.CrampedNode.ECHO;
import static dev.muster.tests.node.CrampedNode.RELEASE;
import static dev.muster.tests.node.CrampedNode.SLOW;
import static dev.muster.tests.node.CrampedNode.SLOW_STREAM;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.node.CallException.Outcome;
import dev.muster.node.InstanceId;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.Target;
import dev.muster.node.WorkerAddress;
import dev.muster.node.internal.Peers;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import dev.muster.node.runtime.internal.transport.Framing;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.Names;
import dev.muster.tests.support.Port;
import java.io.BufferedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** More of everything than fits a real node's memory. It refuses the excess, and goes on serving a bystander. */
@Tag("long")
class FloodsTest extends NodeFixture {
    private static final byte[] NOTHING = {};
    private static final int FIRE = 0;
    private static final int UNARY = 2;

    private Child child;
    private String event;
    private PeerInfo cramped;
    private Target bystander;

    private void launch(Node.Builder bystanding, Object... args) throws InterruptedException {
        launchWithin(bystanding, 96, List.of(), args);
    }

    private void launchWithin(Node.Builder bystanding, int heapMebibytes, List<String> wrapper, Object... args)
            throws InterruptedException {
        List<String> command = new ArrayList<>(wrapper);
        command.addAll(Child.java(CrampedNode.class, args));
        command.addAll(
                command.indexOf(CrampedNode.class.getName()),
                List.of("-Xmx" + heapMebibytes + "m", "-XX:MaxDirectMemorySize=32m", "-XX:+ExitOnOutOfMemoryError"));
        child = closing(Child.start(command, Map.of()));
        event = child.awaitLine("event ").substring("event ".length());
        cramped = PeerInfo.fromJson(child.awaitLine("peer ").substring("peer ".length()));
        bystander = caller(bystanding);
        assertServing();
    }

    private Target caller(Node.Builder builder) {
        Node node = builder.start();
        closing(() -> node.shutdown(ShutdownPolicy.timeout(Duration.ZERO)));
        return node.peer(cramped);
    }

    private Target flooder() {
        return caller(loopback().maxQueuedBytes(1 << 30));
    }

    private void assertServing() {
        assertThat(bystander.call(ECHO, new byte[] {7})).containsExactly(7);
        assertThat(child.err()).noneMatch(line -> line.matches(".*(OutOfMemory|direct.* memory).*"));
    }

    private void awaitLog(String text) {
        await().until(() -> !child.isAlive() || child.err().stream().anyMatch(line -> line.contains(text)));
    }

    private Socket connect() throws IOException {
        return closing(new Port(Peers.endpoint(cramped).port()).open(""));
    }

    private static Frame request(int mode, long sender, String handler, byte[] body) {
        ByteBuffer header = ByteBuffer.allocate(22 + handler.length())
                .order(ByteOrder.LITTLE_ENDIAN)
                .put(new byte[] {1, (byte) mode})
                .putLong(sender)
                .putLong(0)
                .putShort((short) handler.length())
                .put(handler.getBytes(UTF_8));
        return new Frame(Frame.Type.MESSAGE, header.array(), body);
    }

    private static Frame hello(PeerInfo peer) {
        return request(
                UNARY, peer.workerId().bits(), "_hello", ("{\"peer_info\":" + peer.toJson() + "}").getBytes(UTF_8));
    }

    private static void write(Socket socket, Stream<Frame> frames) throws IOException {
        write(new BufferedOutputStream(socket.getOutputStream()), frames);
    }

    private static void write(OutputStream out, Stream<Frame> frames) throws IOException {
        for (Frame frame : (Iterable<Frame>) frames::iterator) {
            out.write(Framing.preamble(frame));
            out.write(frame.header());
            out.write(frame.payload());
        }
        out.flush();
    }

    private static byte[] bytesOf(List<Frame> frames) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        write(bytes, frames.stream());
        return bytes.toByteArray();
    }

    /** The reason in the next refusal that comes back. */
    private static String refusal(Socket socket) throws IOException {
        ByteBuffer preamble = ByteBuffer.wrap(socket.getInputStream().readNBytes(Framing.PREAMBLE_BYTES));
        socket.getInputStream().skipNBytes(preamble.getInt(3));
        return new String(socket.getInputStream().readNBytes(preamble.getInt(7)), UTF_8);
    }

    @Test
    void deepOrBloatedPayloadsFailAlone() throws Exception {
        launch(loopback());
        byte[] arrays = new byte[200_000];
        Arrays.fill(arrays, (byte) '[');
        assertThat(failure(Outcome.FAILED, bystander.callAsync(Operation.bytes("json"), arrays)))
                .hasMessageContaining("nesting depth");
        Arrays.fill(arrays, (byte) 0x91);
        assertThat(failure(Outcome.FAILED, bystander.callAsync(Operation.bytes("packed"), arrays)))
                .hasMessageContaining("too deeply");

        byte[] objects = ("[" + "{},".repeat(3_000_000) + "{}]").getBytes(UTF_8);
        write(connect(), Stream.of(request(FIRE, 1, "_hello", objects)));
        awaitLog("256 KiB at most");
        assertServing();
    }

    @Test
    void theSlowestOfManyPartialFramesLoseTheirConnections() throws Exception {
        launch(loopback());
        byte[] preamble = Framing.preamble(new Frame(Frame.Type.MESSAGE, NOTHING, new byte[8 << 20]));
        List<Socket> senders = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            senders.add(connect());
            senders.getLast().getOutputStream().write(Arrays.copyOf(preamble, 600_000));
        }
        awaitLog("maxPartialFrameBytes");
        assertThat(senders.getFirst().getInputStream().read()).isNegative();
        assertServing();
        assertThat(bystander.call(ECHO, new byte[200_000])).hasSize(200_000);
    }

    @ParameterizedTest
    @CsvSource({"24, 8192, 4000", "96, 512, 1000"})
    void idleConnectionsMakeWayBeforeTheHeapOrTheOpenFilesRunOut(int heapMebibytes, int files, int connections)
            throws Exception {
        launchWithin(loopback(), heapMebibytes, List.of("sh", "-c", "ulimit -n " + files + "; exec \"$@\"", "sh"));
        Socket oldest = connect();
        for (int i = 1; i < connections; i++) {
            connect();
        }
        assertThat(oldest.getInputStream().read()).isNegative();
        awaitLog("maxConnections");
        assertServing();
        assertThat(caller(loopback()).call(ECHO, NOTHING)).isEmpty();
    }

    @Test
    void handshakesThatNeverEndMakeWayForOneThatDoes() throws Exception {
        Certificates.Issued files = closing(new Certificates()).issue("127.0.0.1");
        launch(CrampedNode.secured(files.ca(), files.cert(), files.key()), files.ca(), files.cert(), files.key());
        for (int i = 0; i < 1000; i++) {
            connect();
        }
        awaitLog("in their handshake");
        assertServing();
        assertThat(caller(CrampedNode.secured(files.ca(), files.cert(), files.key()))
                        .call(ECHO, NOTHING))
                .isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"40000, 1", "600, 200000"})
    void callsToASlowHandlerAreRefusedOnceItIsFull(int count, int bytes) throws Exception {
        launch(loopback());
        Target flooder = flooder();
        byte[] body = new byte[bytes];
        List<CompletableFuture<byte[]>> calls = Stream.generate(() -> flooder.callAsync(SLOW, body))
                .limit(count)
                .toList();
        assertThat(failure(Outcome.NOT_RUN, calls.getLast())).hasMessageContaining("maxInFlight");
        assertServing();
        bystander.call(RELEASE, "");
        assertThat(calls.getFirst().get()).hasSize(1);
    }

    @Test
    void sendsToASlowHandlerWaitAtTheirSendersAndNoneIsLost() throws Exception {
        launch(loopback());
        List<Future<Boolean>> senders = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            Socket socket = connect();
            // Large frames make the node read this connection in large pieces.
            write(
                    socket,
                    Stream.generate(() -> request(FIRE, 1, "none", new byte[100_000]))
                            .limit(30));
            senders.add(async(() -> {
                write(
                        socket,
                        Stream.generate(() -> request(FIRE, 1, "slow", NOTHING)).limit(8000));
                return true;
            }));
        }
        // Only the sends' own sender is refused.
        Socket sameSender = connect();
        await().until(() -> {
            write(sameSender, Stream.of(request(UNARY, 1, "echo", new byte[5000])));
            return refusal(sameSender).contains("maxInFlight");
        });
        assertThat(bystander.call(ECHO, new byte[5000])).hasSize(5000);
        assertServing();
        long before = Long.parseLong(bystander.call(RELEASE, ""));
        for (Future<Boolean> sender : senders) {
            sender.get();
        }
        AtomicInteger asked = new AtomicInteger();
        await().until(() -> Long.parseLong(bystander.call(RELEASE, "")) - asked.incrementAndGet() >= 80_000);
        assertThat(before).isLessThan(80_000);
        assertThat(child.err()).isEmpty();
    }

    @Test
    void whatEverMorePausedConnectionsHadReadIsDroppedInTheEnd() throws Exception {
        launch(loopback());
        Target flooder = flooder();
        failure(
                Outcome.NOT_RUN,
                Stream.generate(() -> flooder.callAsync(SLOW, NOTHING))
                        .limit(4000)
                        .toList()
                        .getLast());
        // The answer shows that the first frame, which makes the node read in large pieces, has arrived.
        Frame large = request(UNARY, 1, "slow", new byte[2_000_000]);
        Frame send = request(FIRE, 1, "slow", new byte[1000]);
        for (int i = 0; i < 400; i++) {
            Socket socket = connect();
            write(socket, Stream.of(large));
            refusal(socket);
            socket.getOutputStream().write(bytesOf(Collections.nCopies(400, send)));
        }
        awaitLog("maxPartialFrameBytes");
        assertServing();
    }

    @Test
    void largeSendsFromEverMoreConnectionsAreDroppedInTheEnd() throws Exception {
        launch(loopback());
        byte[] body = new byte[2_000_000];
        for (int i = 0; i < 60; i++) {
            write(connect(), Stream.of(request(FIRE, 1, "slow", body)));
            // This lets the node read it, since frames that all arrive at once would meet maxPartialFrameBytes instead.
            assertServing();
        }
        awaitLog("far over its maxInFlight");
        assertServing();
    }

    @ParameterizedTest
    @CsvSource({"1, maxStreams", "200000, maxStagedBytes"})
    void streamsAreRefusedOnceItIsFull(int bytes, String limit) throws Exception {
        launch(loopback());
        Target flooder = flooder();
        byte[] prompt = new byte[bytes];
        assertThatThrownBy(() -> IntStream.range(0, 5000).forEach(i -> flooder.stream(SLOW_STREAM, prompt)))
                .hasMessageContaining("not run")
                .hasMessageContaining(limit);
        assertServing();
    }

    @Test
    void stagedRequestsArePulledOnlyAsFarAsTheyFit() throws Exception {
        launch(loopback());
        Target flooder = flooder();
        assertThat(failure(Outcome.NOT_RUN, flooder.callAsync(SLOW, new byte[100 << 20])))
                .hasMessageContaining("maxStagedBytes");
        byte[] body = new byte[4 << 20];
        List<CompletableFuture<byte[]>> calls =
                Stream.generate(() -> flooder.callAsync(SLOW, body)).limit(40).toList();
        stays(() -> child.isAlive() && calls.stream().noneMatch(Future::isDone));
        assertServing();
        bystander.call(RELEASE, "");
        assertThat(calls).allMatch(call -> call.join().length == 1);
    }

    @ParameterizedTest
    @CsvSource({"40000, 1", "600, 200000"})
    void payloadsAreStagedOnlyAsFarAsTheyFit(int count, int bytes) throws Exception {
        launch(loopback());
        Target flooder = flooder();
        byte[] body = new byte[bytes];
        assertThatThrownBy(() -> IntStream.range(0, count).forEach(i -> flooder.call(CrampedNode.STAGE, body)))
                .hasMessageContaining("maxStagedBytes");
        assertServing();
    }

    @Test
    void subscribersAndPeersThatDoNotExistAreNotAllRemembered() throws Exception {
        launch(loopback());
        subscribeAndGreetAsStrangers(150_000);

        assertServing();
        bystander.call(CrampedNode.STOP_CLOCK, false);
        Target newcomer = caller(loopback());
        await().ignoreExceptions().until(() -> newcomer.call(ECHO, NOTHING).length == 0);
    }

    /** Leaves the node's clock stopped. */
    private void subscribeAndGreetAsStrangers(int subscribers) throws Exception {
        Socket socket = connect();
        write(
                socket,
                IntStream.rangeClosed(1, subscribers)
                        .mapToObj(i -> "{\"handle\":" + event + ",\"subscriber_worker\":" + i + "}")
                        .map(json -> request(FIRE, 1, "_event_subscribe", json.getBytes(UTF_8))));
        socket.setSoTimeout(120_000);
        // Or a slow flood would be forgotten as fast as it came.
        await().ignoreExceptions().until(() -> bystander.call(CrampedNode.STOP_CLOCK, true));
        WorkerAddress bulky = WorkerAddress.of(Map.of("unknown", new byte[50_000]));
        Future<Boolean> refused = async(() -> {
            String reason;
            do {
                reason = refusal(socket);
            } while (!reason.contains("as many peers"));
            return true;
        });
        write(
                socket,
                Stream.generate(() -> hello(PeerInfo.of(InstanceId.random(), bulky)))
                        .limit(400));
        refused.get();
    }

    @Test
    void onePeerAtEveryLimitAtOnceLeavesRoomForAnother() throws Exception {
        launchWithin(loopback(), 256, List.of());
        bystander.call(CrampedNode.STOP_CLOCK, true);
        Target greedy = flooder().withTimeout(Duration.ofMinutes(5));
        byte[] body = new byte[100_000];
        assertThatThrownBy(() -> IntStream.range(0, 1000).forEach(i -> greedy.call(CrampedNode.STAGE, body)))
                .hasMessageContaining("maxStagedBytes");
        assertThatThrownBy(() -> IntStream.range(0, 1000).forEach(i -> greedy.stream(SLOW_STREAM, body)))
                .hasMessageContaining("maxStagedBytes");
        assertThatThrownBy(() -> IntStream.range(0, 10_000).forEach(i -> greedy.stream(SLOW_STREAM, NOTHING)))
                .hasMessageContaining("maxStreams");
        var unused = callAsync(greedy, 100, new byte[1 << 20]);
        unused = callAsync(greedy, 200, new byte[60_000]);
        assertThat(failure(Outcome.NOT_RUN, callAsync(greedy, 10_000, new byte[2000])))
                .hasMessageContaining("maxInFlight");
        subscribeAndGreetAsStrangers(10_000);
        askAndReadNoReplies();
        for (int i = 0; i < 50; i++) {
            write(connectAsGreedyHost(), Stream.of(request(FIRE, 1, "slow", new byte[1_000_000])));
            assertServing();
        }
        awaitLog("far over its maxInFlight");
        byte[] preamble = Framing.preamble(new Frame(Frame.Type.MESSAGE, NOTHING, new byte[Frame.MAX_BYTES]));
        for (int i = 0; i < 200; i++) {
            connectAsGreedyHost().getOutputStream().write(Arrays.copyOf(preamble, 600_000));
        }
        awaitLog("maxPartialFrameBytes");
        assertThat(IntStream.range(0, 5000).anyMatch(i -> !getsAnotherConnection()))
                .isTrue();

        Target newcomer = caller(loopback());
        for (Target other : List.of(bystander, newcomer)) {
            assertThat(other.call(ECHO, new byte[200_000])).hasSize(200_000);
            other.stream(SLOW_STREAM, body).close();
        }
        assertThat(newcomer.call(CrampedNode.LENGTH, new byte[500_000])).isEqualTo("500000");
        Future<byte[]> sameHandler = newcomer.callAsync(SLOW, NOTHING);
        long liveBytes = Long.parseLong(newcomer.call(CrampedNode.LIVE_BYTES, ""));
        System.out.println("At every limit, the heap holds " + (liveBytes >> 20) + " MiB");
        assertThat(liveBytes).isBetween(96L << 20, 192L << 20);
        bystander.call(RELEASE, "");
        assertThat(sameHandler.get()).hasSize(1);
        assertServing();
    }

    /** Returns the last of the calls. */
    private static Future<byte[]> callAsync(Target target, int calls, byte[] body) {
        return Stream.generate(() -> target.callAsync(SLOW, body))
                .limit(calls)
                .toList()
                .getLast();
    }

    /** The node keeps a connection that has sent a frame, and answers this one's with a refusal. */
    private boolean getsAnotherConnection() {
        try {
            Socket socket = connectAsGreedyHost();
            write(socket, Stream.of(request(UNARY, 1, "slow", new byte[5000])));
            return socket.getInputStream().read() >= 0;
        } catch (SocketException reset) {
            return false;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Connects from another loopback address than the bystanders do. */
    private Socket connectAsGreedyHost() throws IOException {
        Socket socket = closing(new Socket(
                Names.loopback("127.0.0.1"), Peers.endpoint(cramped).port(), Names.loopback("127.0.0.2"), 0));
        socket.setSoTimeout(120_000);
        return socket;
    }

    /** Sends small requests to many of the protocol's own handlers, as a peer that reads nothing. */
    private void askAndReadNoReplies() throws Exception {
        PeerInfo deaf = deafPeer();
        long sender = deaf.workerId().bits();
        Socket socket = connectAsGreedyHost();
        Future<?> refused = async(() -> socket.getInputStream().transferTo(OutputStream.nullOutputStream()));
        write(socket, Stream.of(hello(deaf)));
        // These replies fill the socket.
        write(
                socket,
                Stream.generate(() -> request(UNARY, sender, "large", NOTHING)).limit(200));
        write(
                socket,
                IntStream.range(0, 10_000)
                        .mapToObj(i -> request(UNARY, sender, "_stream_batch." + (1 + i % 15), new byte[4000])));
        assertThat(refused).isNotDone();
    }

    private PeerInfo deafPeer() throws IOException {
        Transport deaf = Loopback.transport("tcp");
        closing(deaf::shutdown);
        return PeerInfo.of(
                InstanceId.random(), WorkerAddress.of(Map.of("tcp", deaf.start((frame, source) -> source.pause()))));
    }

    @Test
    void aCallerThatReadsNoRepliesIsRefusedAlone() throws Exception {
        launch(loopback());
        PeerInfo peer = deafPeer();
        Socket socket = connect();
        write(socket, Stream.of(hello(peer)));
        write(
                socket,
                Stream.generate(() -> request(UNARY, peer.workerId().bits(), "large", NOTHING))
                        .limit(1000));
        await().until(() -> refusal(socket).contains("yet to read"));
        assertServing();
        await().ignoreExceptions().until(() -> bystander.call(CrampedNode.LARGE_REPLY, new byte[200_000]).length > 0);
    }
}
