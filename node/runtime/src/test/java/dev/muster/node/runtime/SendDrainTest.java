package dev.muster.node.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MemoryRegistry;
import dev.muster.discovery.Registry;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.Dispatch;
import dev.muster.node.Operation;
import dev.muster.node.Target;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Sends to a node that drains. The transport contract floods one on every transport. */
class SendDrainTest extends NodeFixture {
    private static final Operation<String, String> EXEMPT = Operation.text("exempt");
    private static final byte[] BODY = "late".getBytes(UTF_8);

    private static final String HELLO = "\"goodbye\":true,\"sends\":true";

    private final List<String> ran = new CopyOnWriteArrayList<>();

    private Node server(Node.Builder builder) {
        Node server = start(builder);
        server.handle(WORK, request -> String.valueOf(ran.add(request.body())));
        server.handle(EXEMPT, Dispatch.inline().duringDrain(), request -> String.valueOf(ran.add("exempt")));
        return server;
    }

    @Test
    void aSenderThatComesDuringTheDrainIsToldAndMayStillSendWhatPassesTheGate() throws Exception {
        Node server = server(loopback());
        server.beginDrain();
        Target target = node().peer(server.peerInfo());

        assertThat(failure(Outcome.NOT_RUN, target.sendAsync(WORK, "first"))).hasMessageContaining("shutting down");
        failure(Outcome.NOT_RUN, target.sendAsync(WORK, "second"));
        target.send(EXEMPT, "");

        assertThat(server.shutdown(ShutdownPolicy.standard())).hasToString("finished 0, refused 0, abandoned 0");
        assertThat(ran).containsExactly("exempt");
    }

    @Test
    void sendsGoToAnotherNodeWhileADrainingOneIsStillListed() {
        Registry registry = MemoryRegistry.withoutExpiry();
        Node draining = server(loopback().join(registry));
        Node sound = server(loopback().join(registry));
        draining.serve("s");
        sound.serve("s");
        Target service = start(loopback().discover(registry)).service("s");
        List<String> bodies = IntStream.range(0, 400).mapToObj(String::valueOf).toList();
        bodies.subList(0, 200).forEach(body -> service.send(WORK, body));

        draining.beginDrain();
        bodies.subList(200, 400).forEach(body -> service.send(WORK, body));

        await().untilAsserted(() -> assertThat(ran).containsExactlyInAnyOrderElementsOf(bodies));
    }

    @Test
    void aHandlerThatRunsALateSendCanStillCallOut() throws Exception {
        Node other = server(loopback());
        Node server = node();
        server.handle(WORK, Dispatch.orderedBySender().withLaneCapacity(1), request -> {
            blocked(request);
            return server.peer(other.peerInfo()).call(WORK, "passed on");
        });
        Target target = node().peer(server.peerInfo());
        IntStream.range(0, 100).forEach(i -> target.send(WORK, "x".repeat(500)));
        server.beginDrain();
        Future<ShutdownReport> shutdown = async(() -> server.shutdown(ShutdownPolicy.waitForever()));

        release.countDown();

        assertThat(shutdown.get().finished()).isEqualTo(100);
        assertThat(ran).hasSize(100);
    }

    @Test
    void aMusterPeerThatKnowsNoDrainNoticeIsStoppedByAGoodbyeAndItsSendRuns() throws Exception {
        Node server = server(loopback());
        try (RawPeer older = new RawPeer(server)) {
            older.greet("\"goodbye\":true");
            server.beginDrain();
            older.send(0, "work", BODY);

            older.nextTo("_goodbye");
            await().until(() -> ran.equals(List.of("late")));
        }
        assertThat(server.shutdown(ShutdownPolicy.standard()).lostSends()).isZero();
    }

    @Test
    void aRustPeersSendIsRefusedAndCounted() throws Exception {
        Node server = server(loopback());
        try (RawPeer rust = new RawPeer(server)) {
            server.beginDrain();
            rust.send(0, "work", BODY);
            rust.next(frame -> frame.type() == Frame.Type.SHUTTING_DOWN);
        }
        assertThat(server.shutdown(ShutdownPolicy.standard()))
                .hasToString("finished 0, refused 1, abandoned 0, sends lost 1");
        assertThat(ran).isEmpty();
    }

    @Test
    void sendsBehindAPauseThatAnAbandonedHandlerHoldsAreCounted() throws Exception {
        Node server = start(loopback().maxInFlight(1, 1 << 20));
        server.handle(WORK, this::blocked);
        Target target = node().peer(server.peerInfo());
        IntStream.range(0, 2).forEach(i -> target.send(WORK, ""));
        await().until(() -> started.get() == 2);
        IntStream.range(0, 100).forEach(i -> target.send(WORK, "x".repeat(500)));

        ShutdownReport report = server.shutdown(ShutdownPolicy.timeout(MOMENT));

        assertThat(report.lostSends())
                .isPositive()
                .isEqualTo(102 - report.abandoned().get("work"));
    }

    @Test
    void aLargeSendThatCannotBePulledFailsForItsSender() {
        Node server = server(loopback().maxStagedBytes(500_000));
        Target target = node().peer(server.peerInfo());

        assertThat(failure(Outcome.NOT_RUN, target.sendAsync(WORK, "x".repeat(500_001))))
                .hasMessageContaining("maxStagedBytes");

        target.send(WORK, "x".repeat(500_000));
        await().untilAsserted(() -> assertThat(ran).extracting(String::length).containsExactly(500_000));
    }

    @Test
    void aGoodbyeFailsTheSendsThatAreStillQueued() throws Exception {
        Node sender = node();
        try (RawPeer leaving = new RawPeer(sender)) {
            Target target = sender.peer(leaving.self);
            Future<?> queued = target.sendAsync(EXEMPT, "");
            Frame hello = leaving.nextTo("_hello");
            leaving.send(2, "_goodbye", "{}".getBytes(UTF_8));
            await().until(() -> target.sendAsync(EXEMPT, "").isCompletedExceptionally());

            leaving.answer(hello, "{\"handlers\":[]}");

            failure(Outcome.NOT_RUN, queued);
        }
    }

    @Test
    void aSenderThatComesAfterTheGoodbyeMaySendNothing() throws Exception {
        Node server = server(loopback());
        try (RawPeer slow = new RawPeer(server)) {
            slow.greet(HELLO);
            Future<ShutdownReport> shutdown = async(() -> server.shutdown(ShutdownPolicy.standard()));
            slow.answer(slow.nextTo("_drain"), "true");
            Frame goodbye = slow.nextTo("_goodbye");

            assertThat(failure(Outcome.NOT_RUN, node().peer(server.peerInfo()).sendAsync(EXEMPT, "")))
                    .hasMessageContaining("shutting down");
            slow.answer(goodbye, "true");
            assertThat(shutdown.get().lostSends()).isZero();
        }
    }

    @Test
    void theGoodbyeIsRepeatedWhileASenderHasUnreadSends() throws Exception {
        Node server = server(loopback());
        try (RawPeer sender = new RawPeer(server)) {
            sender.greet(HELLO);
            Future<ShutdownReport> shutdown = async(() -> server.shutdown(ShutdownPolicy.standard()));
            sender.answer(sender.nextTo("_drain"), "true");
            sender.answer(sender.nextTo("_goodbye"), "false");

            Frame again = sender.nextTo("_goodbye");
            sender.send(0, "exempt", BODY);
            sender.answer(again, "true");

            assertThat(shutdown.get().silentPeers()).isEmpty();
            assertThat(ran).containsExactly("exempt");
        }
    }

    @Test
    void overlappingSendsThatPassTheGateDoNotHoldUpTheGoodbye() throws Exception {
        Node server = node();
        Semaphore mayEnd = new Semaphore(0, true);
        server.handle(EXEMPT, Dispatch.virtualThread().duringDrain(), request -> {
            started.incrementAndGet();
            mayEnd.acquire();
            return "";
        });
        Target target = node().peer(server.peerInfo());
        target.send(EXEMPT, "");
        await().until(() -> mayEnd.getQueueLength() == 1);
        Future<ShutdownReport> shutdown = async(() -> server.shutdown(ShutdownPolicy.waitForever()));

        // Each handler ends only once the next has started, until the goodbye fails a send.
        int sent = 1;
        try {
            for (;
                    sent < 1000
                            && target.sendAsync(EXEMPT, "")
                                    .handle((left, failure) -> failure == null)
                                    .get();
                    sent++) {
                int expected = sent + 1;
                await().until(() -> started.get() == expected);
                mayEnd.release();
            }
            assertThat(sent).isLessThan(1000);
            assertThat(shutdown).isNotDone();
        } finally {
            mayEnd.release();
        }

        assertThat(shutdown.get().lostSends()).isZero();
        assertThat(started).hasValue(sent);
    }

    @Test
    void aHandlerThatPassedTheGateWhileOtherWorkRanCanStillCallOut() throws Exception {
        Node other = server(loopback());
        Node server = node();
        Semaphore mayCall = new Semaphore(0);
        server.handle(WORK, this::blocked);
        server.handle(EXEMPT, Dispatch.virtualThread().duringDrain(), request -> {
            release.countDown();
            mayCall.acquire();
            return server.peer(other.peerInfo()).call(WORK, "passed on");
        });
        Target target = node().peer(server.peerInfo());
        target.send(WORK, "");
        Future<ShutdownReport> shutdown = async(() -> server.shutdown(ShutdownPolicy.standard()));
        await().during(MOMENT).until(() -> started.get() == 1);

        Future<String> late = target.callAsync(EXEMPT, "");
        await().during(MOMENT).until(() -> release.getCount() == 0);
        mayCall.release();

        assertThat(late.get()).isEqualTo("true");
        assertThat(shutdown.get().abandoned()).isEmpty();
    }

    @Test
    void aNoticeThatIsLostWithItsConnectionIsSentAgain() throws Exception {
        Node server = server(loopback());
        try (RawPeer sender = new RawPeer(server)) {
            sender.greet(HELLO);
            server.beginDrain();
            Frame lost = sender.nextTo("_drain");

            sender.closeInbound();

            assertThat(sender.nextTo("_drain").payload()).isEqualTo(lost.payload());
        }
    }

    @Test
    void theBacklogOfAPeerThatKnowsNoDrainNoticeRunsAfterItHasGone() throws Exception {
        Node server = node();
        server.handle(WORK, Dispatch.orderedBySender().withLaneCapacity(1), this::blocked);
        Future<ShutdownReport> shutdown;
        try (RawPeer older = new RawPeer(server)) {
            older.greet("\"goodbye\":true");
            IntStream.range(0, 2000).forEach(i -> older.send(0, "work", new byte[500]));
            older.closeInbound();
            await().during(MOMENT).until(() -> started.get() == 1);
            shutdown = async(() -> server.shutdown(ShutdownPolicy.standard()));
            await().during(MOMENT).until(() -> !shutdown.isDone());

            release.countDown();

            await().until(() -> started.get() == 2000 || shutdown.isDone());
        }
        assertThat(shutdown.get().lostSends()).isZero();
        assertThat(started).hasValue(2000);
    }

    /** TCP that listens, and whose every dial fails. */
    private record ListenOnly(Transport tcp, AtomicInteger dials) implements Transport, Transport.Connection {
        @Override
        public String key() {
            return tcp.key();
        }

        @Override
        public byte[] start(Receiver receiver) throws IOException {
            return tcp.start(receiver);
        }

        @Override
        public boolean canReach(byte[] entry) {
            return true;
        }

        @Override
        public Connection connect(byte[] entry, Consumer<IOException> onClosed) {
            dials.incrementAndGet();
            onClosed.accept(new IOException("no route"));
            return this;
        }

        @Override
        public void send(Outgoing outgoing) {
            outgoing.failed(new IOException("no route"));
        }

        @Override
        public void close() {}

        @Override
        public void shutdown() throws InterruptedException {
            tcp.shutdown();
        }
    }

    @Test
    void aSenderWhoseGreetingCouldNotBeAnsweredIsNotDialledAtTheStop() throws Exception {
        AtomicInteger dials = new AtomicInteger();
        Node server = server(Node.builder()
                .transport(new ListenOnly(
                        TcpTransport.builder().bind("127.0.0.1", 0).build(), dials)));
        assertThat(failure(Outcome.NOT_RUN, node().peer(server.peerInfo()).sendAsync(WORK, "")))
                .hasMessageContaining("cannot reach this node");
        int dialsToAnswer = dials.get();

        server.close();

        assertThat(dials).hasValue(dialsToAnswer);
    }
}
