package dev.muster.node.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.node.CallException.Outcome;
import dev.muster.node.DataHandle;
import dev.muster.node.Dispatch;
import dev.muster.node.InstanceId;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.Target;
import dev.muster.node.WorkerAddress;
import dev.muster.node.runtime.internal.limits.Limit;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.spi.Frame;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Ordinary work goes on while a node is near its limits. */
class BusyNodeTest extends NodeFixture {
    private static final Operation<byte[], byte[]> LARGE = Operation.bytes("large");
    private static final int MIB = 1 << 20;

    @Test
    void eachTransportHasRoomForTwoOfTheLargestFrames() {
        for (long memory = 4 * MIB; memory <= 4096L * MIB; memory *= 2) {
            Limits limits = new Limits(Map.of(), memory, 3);
            assertThat(limits.get(Limit.PARTIAL_FRAME_BYTES)).isGreaterThanOrEqualTo(2 * limits.get(Limit.FRAME_BYTES));
        }
    }

    @Test
    void aPeerThatTheApplicationNamedMayGreetWithAShorterAddressWhenNoOtherMay() throws Exception {
        Node node = start(loopback().maxMemory(4 * MIB));
        try (RawPeer peer = new RawPeer(node)) {
            Map<String, byte[]> registered = new HashMap<>(peer.self.address().entries());
            registered.put("streams", new byte[20]);
            node.peer(PeerInfo.of(peer.id, WorkerAddress.of(registered)));
            greetAs(peer, stranger(112_000));

            assertThat(peer.call("_hello", hello(stranger(1))).type()).isEqualTo(Frame.Type.SHUTTING_DOWN);
            assertThat(peer.call("_hello", hello(peer.self)).type()).isEqualTo(Frame.Type.RESPONSE);
        }
    }

    @Test
    void aCrowdedNodeForgetsNoPeerThatTheApplicationNamed() throws Exception {
        AtomicLong nanos = new AtomicLong();
        Node node = start(loopback().maxMemory(4 * MIB).clock(nanos::get));
        node.peer(stranger(1));
        try (RawPeer peer = new RawPeer(node)) {
            PeerInfo namedLater = stranger(1);
            greetAs(peer, namedLater);
            greetAs(peer, stranger(100_000));
            peer.call("_ping", "{}");
            node.peer(namedLater);
            assertThat(node.stats().peers()).isEqualTo(4);

            nanos.addAndGet(SECONDS.toNanos(3));
            await().during(MOMENT).until(() -> node.stats().peers() == 3);
        }
    }

    private static PeerInfo stranger(int addressBytes) {
        return PeerInfo.of(InstanceId.random(), WorkerAddress.of(Map.of("unknown", new byte[addressBytes])));
    }

    private static String hello(PeerInfo info) {
        return "{\"peer_info\":" + info.toJson() + "}";
    }

    private static void greetAs(RawPeer peer, PeerInfo info) {
        peer.send(0, "_hello", hello(info).getBytes(UTF_8));
    }

    @Test
    void aReplyThatFitsNoFrameWaitsForRoomToBeStaged() throws Exception {
        Node server = start(loopback().maxStagedBytes(20 * MIB));
        CompletableFuture<Thread> handler = new CompletableFuture<>();
        server.handle(LARGE, request -> {
            handler.complete(Thread.currentThread());
            return new byte[17 * MIB];
        });
        DataHandle inTheWay = server.rendezvous().stage(new byte[4 * MIB]);

        Future<byte[]> call = start(loopback().maxStagedBytes(20 * MIB))
                .peer(server.peerInfo())
                .callAsync(LARGE, new byte[0]);
        await().until(() -> call.isDone() || handler.get().getState() == Thread.State.TIMED_WAITING);
        server.rendezvous().release(inTheWay);
        assertThat(call.get().length).isEqualTo(17 * MIB);
    }

    @Test
    void unreadRepliesCostNoSend() throws Exception {
        Node server = start(loopback().maxMemory(4 * MIB));
        server.handle(LARGE, Dispatch.inline(), request -> new byte[15 * MIB]);
        server.handle(WORK, this::blocked);
        try (RawPeer peer = new RawPeer(server)) {
            peer.call("_ping", "{}");
            peer.stopReading();
            peer.send(2, "large", new byte[0]);
            peer.send(0, "work", new byte[50_000]);

            await().until(() -> started.get() == 1);
        }
    }

    @Test
    void aLargeRequestThatPassesADrainIsServedHoweverManyOthersAre() {
        Node server = start(loopback().maxInFlight(32, MIB));
        server.handle(WORK, this::blocked);
        server.handle(LARGE, Dispatch.inline().duringDrain(), Message::body);
        Target target = node().peer(server.peerInfo());
        failure(
                Outcome.NOT_RUN,
                Stream.generate(() -> target.callAsync(WORK, ""))
                        .limit(40)
                        .toList()
                        .getLast());

        assertThat(target.call(LARGE, new byte[50_000])).hasSize(50_000);
    }
}
