package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.node.DataHandle;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RdmaTest extends RdmaFixture {
    private void assertTakenInChunks() {
        assertWhole(puller.rendezvous().take(handle));
        assertThat(lender.received("_rv_pull")).isPositive();
        awaitAllFreed();
    }

    @Test
    void aPayloadIsRegisteredOnceAndReadWithNoChunk() {
        assertThat(lender.registrations()).isZero();
        assertWhole(puller.rendezvous().get(handle));
        var first = lender.registered.keySet().iterator().next();
        assertWhole(puller.rendezvous().get(handle));
        assertThat(lender.registered).containsOnlyKeys(first);
        assertWhole(puller.rendezvous().take(handle));
        assertThat(reader.reads).hasValue(9);
        assertThat(lender.received("_rv_pull")).isZero();
        awaitAllFreed();
    }

    @Test
    void aPayloadInRegisteredMemoryIsStillServedInChunksAndToItsOwner() {
        puller.rendezvous().get(handle);
        Node plain = node();
        plain.peer(owner.peerInfo());
        assertWhole(plain.rendezvous().get(handle));
        assertThat(lender.registrations()).isOne();
        assertWhole(owner.rendezvous().take(handle));
        awaitAllFreed();
    }

    @Test
    void largeRequestsAndRepliesAreReadToo() {
        owner.rendezvous().release(handle);
        Operation<byte[], byte[]> echo = Operation.bytes("echo");
        owner.handle(echo, Message::body);
        assertWhole(puller.peer(owner.peerInfo()).call(echo, PAYLOAD));
        assertThat(lender.reads).hasValue(3);
        assertThat(reader.reads).hasValue(3);
        awaitAllFreed();
    }

    @Test
    void neitherASmallPayloadNorAReleaseRegistersAnything() {
        DataHandle small = owner.rendezvous().stage(new byte[] {7});
        assertThat(puller.rendezvous().get(small)).containsExactly(7);
        owner.rendezvous().reference(handle);
        puller.rendezvous().release(handle);
        assertThat(lender.registrations()).isZero();
        puller.rendezvous().release(small);
        puller.rendezvous().release(handle);
    }

    @ParameterizedTest
    @ValueSource(strings = {"owner's lane", "puller's lane", "owner's pages", "puller's pages", "bound", "drain"})
    void whateverStandsInTheWayTheChunksComeInstead(String obstacle) {
        switch (obstacle) {
            case "owner's lane" -> lender.allowsReads = false;
            case "puller's lane" -> reader.allowsReads = false;
            case "owner's pages" -> lender.refusesToRegister = true;
            case "puller's pages" -> reader.refusesToRegister = true;
            case "bound" -> lender.maxRegisteredBytes = PAYLOAD.length - 1L;
            default -> owner.beginDrain();
        }
        assertTakenInChunks();
        assertThat(reader.reads).hasValue(0);
    }

    @Test
    void aFailedReadFallsBackAndThatOwnerIsNotTriedAgainAtOnce() {
        reader.readGate = () -> CompletableFuture.failedFuture(new IOException("remote access error"));
        assertWhole(puller.rendezvous().get(handle));
        assertTakenInChunks();
        assertThat(reader.reads).hasValue(1);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "\\[1,1,0,|[2,1,0,", "\\[1,1,0,|[1,2,0,", "\\[1,1,0,|[1,1,1,", "\\[1,1,0,|[1,1,256,", ",2,3]|]",
                ",2,3]|,2,3,4]", "\\[.*]|[]", "\\[.*]|7", "64,75,76,0,|0,0,0,0,", "0,3,0,1,2,3]|128,3,0,1,2,3]"
            })
    void aMalformedDescriptorIsNeverRead(String part, String damaged) {
        reader.responses = answer -> answer.replaceFirst(part, damaged);
        assertTakenInChunks();
        assertThat(reader.reads).hasValue(0);
    }

    @Test
    @Tag("long")
    void aSlowReadRenewsItsLease() throws Exception {
        Future<byte[]> pulled = stalledTake();
        for (int round = 1; round <= 3; round++) {
            int renewals = round;
            advance(ownerNanos, 20);
            advance(pullerNanos, 20);
            await().until(() -> lender.received("_rv_lease_renew") == renewals);
        }
        awaitASweep();
        readsGoOn.complete(true);
        assertWhole(pulled.get());
        assertThat(lender.received("_rv_pull")).isZero();
    }

    private void awaitASweep() {
        owner.rendezvous().stage(new byte[1], Duration.ZERO);
        await().until(() -> owner.rendezvous().stagedBytes() == PAYLOAD.length);
    }

    @Test
    @Tag("long")
    void whatWasReadAfterTheOwnerEndedTheLeaseIsNotTrusted() throws Exception {
        Future<byte[]> pulled = stalledTake();
        advance(ownerNanos, 31);
        awaitASweep();
        Future<ShutdownReport> shutdown = async(() -> owner.shutdown(ShutdownPolicy.standard()));
        await().until(() -> lender.registrations() == 0);
        readsGoOn.complete(true);
        assertWhole(pulled.get());
        assertThat(lender.received("_rv_pull")).isPositive();
        assertThat(shutdown.get().unpulledPayloads()).isZero();
    }

    @Test
    void aPullerThatMissedItsRenewalGivesUpButKeepsTheMemoryThatMayStillBeWritten() throws Exception {
        Future<byte[]> pulled = stalledTake();
        advance(pullerNanos, 31);
        assertWhole(pulled.get());
        assertThat(reader.registrations()).isOne();
        readsGoOn.complete(true);
        awaitAllFreed();
    }
}
