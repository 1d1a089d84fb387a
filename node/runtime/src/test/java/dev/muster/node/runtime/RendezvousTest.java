package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.node.CallException.Outcome;
import dev.muster.node.DataHandle;
import dev.muster.node.Dispatch;
import dev.muster.node.Operation;
import dev.muster.node.Rendezvous;
import dev.muster.node.RendezvousException;
import dev.muster.node.Target;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RendezvousTest extends StreamFixture {
    private static final Operation<byte[], byte[]> ECHO = Operation.bytes("echo");
    private static final int MIB = 1 << 20;

    private final Node owner = node();
    private final Node other = node();
    private final Target toOwner = other.peer(owner.peerInfo());

    private static byte[] random(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    private static void awaitNothingStaged(Node... nodes) {
        await().until(() ->
                Stream.of(nodes).allMatch(node -> node.rendezvous().stagedBytes() == 0 && node.inFlight() == 0));
    }

    @ParameterizedTest
    @CsvSource({"0,true", "0,false", "1,false", "262144,true", "262145,true", "20000000,true"})
    void aPayloadLastsUntilItsLastReferenceIsReleased(int length, boolean remote) {
        Rendezvous rendezvous = (remote ? other : owner).rendezvous();
        byte[] data = random(length);
        DataHandle handle = owner.rendezvous().stage(data);
        assertThat(rendezvous.size(handle)).isEqualTo(length);
        rendezvous.reference(handle);
        assertThat(Arrays.equals(rendezvous.get(handle), data)).isTrue();
        rendezvous.release(handle);
        assertThat(Arrays.equals(rendezvous.take(handle), data)).isTrue();
        assertThatThrownBy(() -> rendezvous.get(handle))
                .isInstanceOf(RendezvousException.class)
                .hasMessageContaining("released");
        awaitNothingStaged(owner);
    }

    @Test
    void stagedBytesAreBoundedAndExpire() {
        AtomicLong nanos = new AtomicLong();
        Node small = start(loopback().maxStagedBytes(MIB).clock(nanos::get));
        small.rendezvous().stage(new byte[MIB - 10], Duration.ofMinutes(1));
        assertThatThrownBy(() -> small.rendezvous().stage(new byte[11])).hasMessageContaining("maxStagedBytes");
        assertThat(failure(Outcome.NOT_RUN, small.peer(owner.peerInfo()).callAsync(ECHO, new byte[MIB])))
                .hasMessageContaining("maxStagedBytes");

        // A reply with no room goes in a frame.
        small.handle(ECHO, request -> new byte[request.body()[0] * MIB]);
        Target toSmall = other.peer(small.peerInfo());
        assertThat(toSmall.call(ECHO, new byte[] {2})).hasSize(2 * MIB);
        assertThat(failure(Outcome.FAILED, toSmall.callAsync(ECHO, new byte[] {17})))
                .hasMessageContaining("maxStagedBytes");
        assertThat(failure(Outcome.NOT_RUN, toSmall.callAsync(ECHO, new byte[MIB + 1])))
                .hasMessageContaining("maxStagedBytes");
        DataHandle large = owner.rendezvous().stage(new byte[MIB + 1]);
        assertThatThrownBy(() -> small.rendezvous().take(large)).hasMessageContaining("maxStagedBytes");
        assertThat(other.rendezvous().take(large)).hasSize(MIB + 1);

        nanos.addAndGet(Duration.ofMinutes(1).toNanos());
        awaitNothingStaged(small, owner, other);
    }

    @Test
    void requestsAndRepliesBeyondAFrameAreStagedUnasked() {
        owner.handle(
                ECHO, Dispatch.inline(), request -> request.headers().equals(Map.of("k", "v")) ? request.body() : null);
        byte[] data = random(40 * MIB);
        assertThat(Arrays.equals(toOwner.withHeader("k", "v").call(ECHO, data), data))
                .isTrue();
        failure(Outcome.NOT_RUN, toOwner.callAsync(WORK, "x".repeat(MIB)));
        toOwner.send(WORK, "x".repeat(MIB));
        awaitNothingStaged(owner, other);
    }

    @Test
    void stagingKeepsAnOrderedHandlersOrder() {
        List<Integer> lengths = new CopyOnWriteArrayList<>();
        owner.handle(ECHO, Dispatch.orderedBySender().withLaneCapacity(2), request -> {
            lengths.add(request.body().length);
            return null;
        });
        List<Integer> sent =
                IntStream.range(0, 60).mapToObj(i -> i % 3 == 0 ? MIB + i : i).toList();
        sent.stream()
                .map(length -> toOwner.sendAsync(ECHO, new byte[length]))
                .toList()
                .forEach(CompletableFuture::join);
        awaitNothingStaged(other);
        await().until(() -> lengths.size() == sent.size());
        assertThat(lengths).isEqualTo(sent);
    }

    @Test
    void aCallerThatGivesUpLeavesNothingStagedAndARequestNeverPulledIsNotRun() throws Exception {
        AtomicLong nanos = new AtomicLong();
        Node caller = start(loopback().clock(nanos::get));
        owner.handle(WORK, Dispatch.orderedGlobally(), this::blocked);
        Future<String> running = caller.peer(owner.peerInfo()).callAsync(WORK, "x".repeat(MIB));
        Future<String> queued = caller.peer(owner.peerInfo()).callAsync(WORK, "x".repeat(MIB));
        await().until(() -> started.get() == 1 && owner.inFlight() == 2);
        nanos.addAndGet(LONG.toNanos());
        failure(Outcome.UNKNOWN, running);
        failure(Outcome.NOT_RUN, queued);
        release.countDown();
        await().atMost(Duration.ofSeconds(20)).until(() -> owner.inFlight() == 0);
        awaitNothingStaged(owner, caller);
        assertThat(started).hasValue(1);
    }

    @Test
    void aDrainWaitsForEachReferenceToBePulled() throws Exception {
        DataHandle handle = owner.rendezvous().stage(random(MIB));
        owner.rendezvous().reference(handle);
        owner.beginDrain();
        Future<ShutdownReport> shutdown = async(() -> owner.shutdown(ShutdownPolicy.timeout(Duration.ofMinutes(2))));
        assertThatThrownBy(() -> other.rendezvous().size(handle)).hasMessageContaining("shutting down");
        other.rendezvous().take(handle);
        await().during(MOMENT).until(() -> !shutdown.isDone());
        assertThat(other.rendezvous().get(handle)).isEqualTo(random(MIB));
        assertThat(shutdown.get().unpulledPayloads()).isZero();

        other.rendezvous().stage(new byte[1]);
        assertThat(other.shutdown(ShutdownPolicy.waitForever()).unpulledPayloads())
                .isOne();
        awaitNothingStaged(owner, other);
    }

    @Test
    void aLargeReplyIsPulledWhileBothNodesLeave() throws Exception {
        owner.handle(WORK, request -> blocked(request).repeat(20 * MIB));
        Future<String> call = toOwner.callAsync(WORK, "x");
        await().until(() -> started.get() == 1);
        List<Future<ShutdownReport>> shutdowns = Stream.of(owner, other)
                .map(node -> async(() -> node.shutdown(ShutdownPolicy.waitForever())))
                .toList();
        await().during(MOMENT).until(() -> shutdowns.stream().noneMatch(Future::isDone));
        release.countDown();
        assertThat(call.get().length()).isEqualTo(20 * MIB);
    }
}
