package dev.muster.node.ucx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.node.CallException;
import dev.muster.node.DataHandle;
import dev.muster.node.Message;
import dev.muster.node.PeerInfo;
import dev.muster.node.RendezvousException;
import dev.muster.node.Target;
import dev.muster.tests.servers.Child;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;

@Tag("long")
@ParameterizedClass(name = "{0}")
@EnumSource(Ucx.class)
class TwoProcessesTest extends UcxFixture {
    private final Child peer;
    private final PeerInfo address;
    private final Target target;

    TwoProcessesTest(Ucx ucx) throws InterruptedException {
        super(ucx);
        peer = launch();
        address = PeerInfo.fromJson(next(peer, "peer"));
        target = node.peer(address).withTimeout(PATIENCE);
    }

    private Child launch() {
        children.add(Child.start(Child.java(UcxPeer.class, ucx), Map.of()));
        return children.getLast();
    }

    /** TCP alone has no safe read, so there everything goes in chunks. */
    private long byRdma(long bytes) {
        return ucx == Ucx.TCP ? 0 : bytes;
    }

    @Test
    void callsAndPayloadsCrossByRdmaWhereALaneHasIt() throws Exception {
        assertPattern(target.call(ECHO, pattern(100)), 100);
        assertPattern(target.call(ECHO, pattern(LARGE)), LARGE);
        assertThat(Long.parseLong(ask(peer, "read"))).isEqualTo(byRdma(LARGE));
        assertPattern(node.rendezvous().take(DataHandle.parse(ask(peer, "stage " + LARGE))), LARGE);
        assertThat(transport.bytesRead()).isEqualTo(byRdma(2L * LARGE));
        await().until(() ->
                transport.registrations() == 0 && ask(peer, "registrations").equals("0"));
    }

    @Test
    void aNodeCallsItself() {
        node.handle(ECHO, Message::body);
        assertPattern(node.peer(node.peerInfo()).call(ECHO, pattern(LARGE)), LARGE);
    }

    @Test
    void aDrainingPeerRefusesCallsAsNotRunAndServesItsPayloadInChunks() throws Exception {
        DataHandle handle = DataHandle.parse(ask(peer, "stage " + LARGE));
        target.call(ECHO, pattern(1));
        ask(peer, "drain");
        assertThatThrownBy(() -> target.call(ECHO, pattern(1)))
                .isInstanceOfSatisfying(
                        CallException.class, e -> assertThat(e.outcome()).isEqualTo(CallException.Outcome.NOT_RUN))
                .hasMessageContaining("shutting down");
        assertPattern(node.rendezvous().take(handle), LARGE);
        assertThat(transport.bytesRead()).isZero();
        assertThat(ask(peer, "shutdown 60")).endsWith("refused 1, abandoned 0");
    }

    @Test
    void anOwnerOutlivesPullersThatAreKilledMidTransfer() throws Exception {
        DataHandle handle = DataHandle.parse(ask(peer, "stage " + LARGE));
        for (int round = 0; round < 3; round++) {
            Child puller = launch();
            ask(puller, "meet " + address.toJson());
            puller.send("pull " + handle);
            next(puller, "pulled");
            next(puller, "pulled");
            puller.signal("KILL").awaitExit();
            assertPattern(target.call(ECHO, pattern(100)), 100);
        }
        assertPattern(node.rendezvous().take(handle), LARGE);
        await().atMost(PATIENCE).until(() -> ask(peer, "registrations").equals("0"));
        assertThat(ask(peer, "shutdown 1")).doesNotContain("not released");
    }

    @Test
    void aPullerOutlivesAnOwnerThatIsKilledMidTransfer() throws Exception {
        DataHandle handle = DataHandle.parse(ask(peer, "stage " + LARGE));
        CompletableFuture<Boolean> pulling = new CompletableFuture<>();
        CompletableFuture<Void> pulls = CompletableFuture.runAsync(
                () -> {
                    for (int i = 0; i < 10_000; i++) {
                        byte[] pulled = node.rendezvous().get(handle);
                        pulling.complete(true);
                        assertThat(pulled[LARGE - 1]).isEqualTo((byte) ((LARGE - 1) % 251));
                    }
                },
                Thread::startVirtualThread);
        pulling.get();
        peer.signal("KILL").awaitExit();
        assertThatThrownBy(pulls::get).hasCauseInstanceOf(RendezvousException.class);
        await().until(() -> transport.registrations() == 0);
    }

    /** A lane with no read of its own fails here too, and does not have the peer send from the address. */
    @Test
    void aReadOfAWrongAddressOrWithABrokenKeyFailsAndBothSidesGoOn() throws Exception {
        target.call(ECHO, pattern(1));
        byte[] entry = address.address().entries().get("ucx");
        ByteBuffer memory = ByteBuffer.allocateDirect(1 << 20);
        var landing = transport.register(memory).get();
        assertThatThrownBy(() ->
                        landing.read(entry, 4096, new byte[] {1, 0, 0}, 1 << 20).get())
                .hasMessageContaining("the remote key ends early");
        assertThatThrownBy(
                        () -> landing.read(entry, 4096, landing.key(), 1 << 20).get())
                .hasMessageContaining("UCX");
        landing.deregister().get();
        assertThat(memory.getLong(0)).as("nothing landed").isZero();

        Target hasty = target.withTimeout(Duration.ofSeconds(2));
        await().atMost(PATIENCE)
                .ignoreException(CallException.class)
                .until(() -> hasty.call(ECHO, pattern(100_000)).length == 100_000);
        assertPattern(target.call(ECHO, pattern(LARGE)), LARGE);
    }
}
