package dev.muster.node.runtime.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.Text;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One request to one peer, from its queueing until its result. Whether it was ever claimed tells not run from unknown. */
final class Call implements Transport.Outgoing {
    private static final int QUEUED = 0;
    private static final int CLAIMED = 1;
    private static final int RECALLED = 2;

    final CompletableFuture<byte[]> result = new CompletableFuture<>();
    final Envelope envelope;
    final Peer peer;
    final long number;

    private final Calls calls;
    private final Frame frame;
    private final AtomicInteger state = new AtomicInteger();
    private volatile @Nullable Line line;

    /** Whether the failure says that the peer, and not only this call, is in trouble. */
    volatile boolean peerAtFault;

    Call(Calls calls, Peer peer, Envelope envelope, long sender, long number) {
        this.calls = calls;
        this.peer = peer;
        this.envelope = envelope;
        this.number = number;
        this.frame = envelope.toFrame(sender, number);
    }

    void sendOn(Line line) {
        this.line = line;
        line.connection().send(this);
    }

    @Override
    public Frame frame() {
        return frame;
    }

    @Override
    public boolean claim() {
        return state.compareAndSet(QUEUED, CLAIMED);
    }

    @Override
    public void written() {
        peer.budget.release(frame.size());
        if (envelope.mode == Headers.Mode.FIRE) {
            succeed(Headers.EMPTY);
        }
    }

    /** A claimed call waits on: the write may have got through, and its reply comes by another connection. */
    @Override
    public void failed(IOException cause) {
        peer.budget.release(frame.size());
        if (state.get() != CLAIMED || envelope.mode == Headers.Mode.FIRE) {
            giveUp(Text.describe(cause), true, cause);
        }
    }

    void answered(Frame reply, boolean failed, Transport.Source source) {
        if (reply.type() == Frame.Type.SHUTTING_DOWN) {
            peer.refused();
            fail(Outcome.NOT_RUN, reply.payload().length == 0 ? "it is shutting down" : text(reply), true, null);
            return;
        }
        peer.repliesOn(source);
        if (!failed) {
            succeed(reply.payload());
            return;
        }
        // Rust also nacks a handler that panicked, so only this one text shows that none was started.
        String why = text(reply);
        boolean notRun = reply.type() == Frame.Type.ACK && why.equals(Text.escape(Headers.notFound(envelope.name)));
        fail(notRun ? Outcome.NOT_RUN : Outcome.FAILED, why, false, null);
    }

    private static String text(Frame reply) {
        return Text.escape(
                new String(reply.payload(), 0, Math.min(reply.payload().length, Inbound.MAX_ERROR_CHARS), UTF_8));
    }

    void giveUpIfOverdue() {
        Line sentOn = line;
        IOException loss = sentOn == null ? null : sentOn.finalLoss(peer.replySource());
        if (loss != null) {
            giveUp(Text.describe(loss), true, loss);
        } else if (envelope.deadline.hasPassed()) {
            String stage = sentOn == null ? "it did not answer the greeting" : "no answer";
            giveUp(stage + " within " + Text.duration(envelope.timeout), sentOn == null, new TimeoutException());
        }
    }

    /** Recalls the frame if it has not left. */
    void giveUp(String why, boolean peerAtFault, @Nullable Throwable cause) {
        state.compareAndSet(QUEUED, RECALLED);
        fail(state.get() == RECALLED ? Outcome.NOT_RUN : Outcome.UNKNOWN, why, peerAtFault, cause);
    }

    private void succeed(byte[] payload) {
        if (calls.settle(this)) {
            result.complete(payload);
        }
    }

    private void fail(Outcome outcome, String why, boolean peerAtFault, @Nullable Throwable cause) {
        if (calls.settle(this)) {
            this.peerAtFault = peerAtFault;
            result.completeExceptionally(envelope.failure(outcome, peer, why, cause));
        }
    }
}
