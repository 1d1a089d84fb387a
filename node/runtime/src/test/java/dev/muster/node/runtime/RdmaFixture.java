package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.node.DataHandle;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/** An owner and a puller on {@link FakeMemory}, each with a clock of its own, and a payload of three pieces. */
abstract class RdmaFixture extends NodeFixture {
    static final byte[] PAYLOAD = new byte[5_000_000];

    static {
        new Random(5).nextBytes(PAYLOAD);
    }

    final FakeMemory lender = new FakeMemory();
    final FakeMemory reader = new FakeMemory();
    final AtomicLong ownerNanos = new AtomicLong();
    final AtomicLong pullerNanos = new AtomicLong();
    final Node owner = start(Node.builder().transport(lender).clock(ownerNanos::get));
    final Node puller = start(Node.builder().transport(reader).clock(pullerNanos::get));
    final DataHandle handle = owner.rendezvous().stage(PAYLOAD);

    /** Holds back the reads of a {@link #stalledTake}. */
    final CompletableFuture<Boolean> readsGoOn = new CompletableFuture<>();

    RdmaFixture() {
        puller.peer(owner.peerInfo());
    }

    static void assertWhole(byte[] pulled) {
        assertThat(Arrays.mismatch(pulled, PAYLOAD)).isNegative();
    }

    static void advance(AtomicLong clock, int seconds) {
        clock.addAndGet(Duration.ofSeconds(seconds).toNanos());
    }

    Future<byte[]> stalledTake() {
        reader.readGate = () -> readsGoOn;
        Future<byte[]> pulled = async(() -> puller.rendezvous().take(handle));
        await().until(() -> reader.reads.get() == 1);
        return pulled;
    }

    void awaitAllFreed() {
        await().until(() ->
                owner.rendezvous().stagedBytes() == 0 && lender.registrations() + reader.registrations() == 0);
    }
}
