package dev.muster.node.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MalformedException;
import dev.muster.node.Anchor;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.Dispatch;
import dev.muster.node.Event;
import dev.muster.node.EventHandle;
import dev.muster.node.InstanceId;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.StreamException;
import dev.muster.node.StreamReader;
import dev.muster.node.StreamSender;
import dev.muster.node.Target;
import dev.muster.node.WorkerAddress;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.Peers;
import dev.muster.node.runtime.internal.transport.Framing;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LimitsTest extends StreamFixture {
    private static final Operation<String, String> OTHER = Operation.text("other");

    /** A transport whose peers take nothing. */
    private static final class Deaf implements Transport {
        static final PeerInfo PEER = PeerInfo.of(InstanceId.random(), WorkerAddress.of(Map.of("deaf", new byte[0])));

        final AtomicInteger closed = new AtomicInteger();

        @Override
        public String key() {
            return "deaf";
        }

        @Override
        public byte[] start(Receiver receiver) {
            return new byte[0];
        }

        @Override
        public boolean canReach(byte[] entry) {
            return true;
        }

        @Override
        public Connection connect(byte[] entry, Consumer<IOException> onClosed) {
            return new Connection() {
                @Override
                public void send(Outgoing outgoing) {}

                @Override
                public void close() {
                    closed.incrementAndGet();
                }
            };
        }

        @Override
        public void shutdown() {}
    }

    @Test
    void aSlowHandlerAtTheLimitStarvesNoOther() {
        Node server = start(loopback().maxInFlight(32, 1 << 20));
        server.handle(WORK, this::blocked);
        server.handle(OTHER, Message::body);
        Target target = node().peer(server.peerInfo());
        target.call(OTHER, "");
        await().until(() -> server.inFlight() == 0);
        List<CompletableFuture<String>> admitted =
                Stream.generate(() -> target.callAsync(WORK, "")).limit(29).toList();
        assertThat(failure(Outcome.NOT_RUN, target.callAsync(WORK, ""))).hasMessageContaining("maxInFlight");
        assertThat(target.call(OTHER, "served")).isEqualTo("served");
        assertThat(admitted).noneMatch(Future::isDone);
    }

    @Test
    void oneCallerCannotTakeAllOfMaxInFlight() {
        Node server = start(loopback().maxInFlight(64, 1 << 20));
        server.handle(WORK, this::blocked);

        assertThat(admitted(server, 100))
                .as("seven eighths, and a quarter of the last")
                .isEqualTo(58);
        assertThat(List.of(admitted(server, 10), admitted(server, 10), admitted(server, 10), admitted(server, 10)))
                .containsExactly(2L, 2L, 2L, 0L);
    }

    @Test
    void oneCallerCannotFillALaneThatAllShare() {
        Node server = node();
        server.handle(WORK, Dispatch.orderedGlobally().withLaneCapacity(64), this::blocked);

        assertThat(admitted(server, 100))
                .as("one that runs, and seven eighths of the lane")
                .isEqualTo(57);
        assertThat(admitted(server, 10)).isEqualTo(2);
    }

    /** Has a new node make calls that block, and returns how many were not refused. */
    private long admitted(Node server, int calls) {
        Target target = node().peer(server.peerInfo());
        int before = server.inFlight();
        // This call, which has no handler, has the greeting done with.
        failure(Outcome.NOT_RUN, target.callAsync(OTHER, ""));
        await().until(() -> server.inFlight() == before);
        List<CompletableFuture<String>> made =
                Stream.generate(() -> target.callAsync(WORK, "")).limit(calls).toList();
        failure(Outcome.NOT_RUN, made.getLast());
        return made.stream().filter(call -> !call.isDone()).count();
    }

    @Test
    void theDefaultsFollowTheMemoryThatANodeIsGiven() {
        Node small = start(loopback().maxMemory(8 << 20));

        small.rendezvous().release(small.rendezvous().stage(new byte[1 << 20]));
        assertThatThrownBy(() -> small.rendezvous().stage(new byte[(1 << 20) + 1]))
                .hasMessageContaining("maxStagedBytes");
        assertThatThrownBy(() -> Node.builder().maxMemory(1 << 20))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining("maxMemory");
    }

    @Test
    void sendsThatWereReadTogetherStopAtTheLimitAndOutliveTheirConnection() throws IOException {
        Node server = start(loopback().maxInFlight(4, 1 << 20));
        server.handle(WORK, this::blocked);
        ByteArrayOutputStream sends = new ByteArrayOutputStream();
        byte[] header = RawPeer.header(0, new WorkerId(1), "work");
        for (int i = 0; i < 1000; i++) {
            sends.write(Framing.preamble(new Frame(Frame.Type.MESSAGE, header, new byte[0])));
            sends.write(header);
        }
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(),
                Peers.endpoint(server.peerInfo()).port())) {
            sends.writeTo(socket.getOutputStream());
        }
        await().during(MOMENT).atMost(Duration.ofSeconds(10)).until(() -> started.get() == 5);
        release.countDown();
        await().until(() -> started.get() == 1000);
    }

    @Test
    void tinyCallsFillAQueueByTheMemoryThatTheyTake() throws InterruptedException {
        Node caller = start(Node.builder().transport(new Deaf()).maxQueuedBytes(64 * 1024));
        Target target = caller.peer(Deaf.PEER);
        long queued = Stream.generate(() -> target.sendAsync(WORK, ""))
                .limit(1000)
                .filter(send -> !send.isDone())
                .count();
        caller.shutdown(ShutdownPolicy.timeout(Duration.ZERO));
        assertThat(queued).isBetween(64L, 128L);
    }

    @Test
    void aPeerThatTakesNoneOfTheProtocolsOwnMessagesLosesItsConnection() {
        AtomicLong nanos = new AtomicLong();
        Deaf deaf = new Deaf();
        Node node = start(Node.builder().transport(deaf).clock(nanos::get));
        node.peer(Deaf.PEER);
        var unused = node.events().whenTriggered(new EventHandle(Deaf.PEER.workerId(), 1));
        await().until(() -> {
            nanos.addAndGet(SECONDS.toNanos(1));
            return deaf.closed.get() > 0;
        });
    }

    @Test
    void openStreamsHoldABoundedAmountOfRequests() {
        Node server = start(loopback().maxInFlight(100, 250_000).maxStagedBytes(250_000));
        server.handleStream(WORK, (request, replies) -> blocked(request));
        Target target = node().peer(server.peerInfo());
        String prompt = "x".repeat(100_000);
        List<StreamReader<String>> open = List.of(target.stream(WORK, prompt), target.stream(WORK, prompt));
        await().until(() -> server.inFlight() == 0);
        assertThatThrownBy(() -> target.stream(WORK, prompt))
                .hasMessageContaining("not run")
                .hasMessageContaining("maxStagedBytes");
        release.countDown();
        open.forEach(StreamFixture::all);
        await().ignoreExceptions().until(() -> all(target.stream(WORK, prompt)).isEmpty());
    }

    @Test
    void theWaitsOfAStreamAreAsLongAsTheOptionsSay() {
        Duration brief = Duration.ofMillis(1);
        Node hasty = start(
                loopback().streams(SMALL_WINDOW.withLifetimes(brief, brief).withSendTimeout(brief)));
        Anchor<String> unused = hasty.streams().anchor(TEXT);
        assertThat(failure(StreamException.Reason.TIMED_OUT, () -> unused.poll(LONG)))
                .hasMessageContaining("no producer");

        Node reader = start(loopback().streams(SMALL_WINDOW));
        hasty.peer(reader.peerInfo());
        try (Anchor<String> unread = reader.streams().anchor(TEXT);
                StreamSender<String> sender = hasty.streams().attach(unread.handle(), TEXT)) {
            assertThat(failure(
                            StreamException.Reason.TIMED_OUT,
                            () -> numbers(0, 100).forEach(sender::send)))
                    .hasMessageContaining("no room");
        }
    }

    @Test
    void anIdThatAnyoneMayHaveNamedIsNotRemembered() throws Exception {
        Node node = node();
        try (RawPeer peer = new RawPeer(node);
                Event event = node.events().create()) {
            event.trigger();
            for (int stranger = 1; stranger <= 10; stranger++) {
                peer.ask(
                        "_event_subscribe",
                        "{\"handle\":%s,\"subscriber_worker\":%d}".formatted(event.handle(), stranger));
            }
            assertThat(node.stats().peers()).isOne();
        }
    }

    @Test
    void aFrameLimitThatOrdinaryCallsWouldBreakOrThatTheWireCannotCarryIsRefused() {
        for (int bytes : new int[] {256 * 1024, Frame.MAX_BYTES + 1}) {
            assertThatThrownBy(() -> Node.builder().maxFrameBytes(bytes))
                    .isInstanceOf(MalformedException.class)
                    .hasMessageContaining("maxFrameBytes");
        }
    }
}
