package dev.muster.node.runtime.internal.peer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.text.Text;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.internal.ErrorText;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One request to one peer, from its queueing until its result. If the transport never claimed it, it is known not to have run. */
public final class Call implements Transport.Outgoing {
    private static final int QUEUED = 0;
    private static final int CLAIMED = 1;
    private static final int RECALLED = 2;

    static final String DRAINING = "it is shutting down";

    /** What a queued call takes beyond its bytes. */
    private static final int OVERHEAD_BYTES = 512;

    public final CompletableFuture<byte[]> result = new CompletableFuture<>();
    final Envelope envelope;
    final Peer peer;
    final long number;

    private final PendingCalls calls;
    private final AtomicInteger state = new AtomicInteger();
    private volatile @Nullable PeerConnection connection;
    private volatile boolean pullingReply;
    private @Nullable Frame frame;
    private long queuedBytes;
    private boolean onReplyChannel;
    private boolean wasAnswered;

    /** Holds the payload, if the frame only names it. */
    private volatile LargeBodies.@Nullable Staged staged;

    /** Whether the failure says that the peer, and not only this call, is in trouble. */
    public volatile boolean peerAtFault;

    volatile boolean refusedForDrain;

    Call(PendingCalls calls, Peer peer, Envelope envelope, LargeBodies.@Nullable Staged staged, long number) {
        this.calls = calls;
        this.peer = peer;
        this.envelope = envelope;
        this.staged = staged;
        this.number = number;
        this.queuedBytes = queuedBytes(envelope);
    }

    /** The memory that a request takes while it waits. */
    public static long heldBytes(Envelope envelope) {
        return OVERHEAD_BYTES + envelope.size();
    }

    /** What a request takes of its peer's queue. A large one is bounded where it is staged. */
    static long queuedBytes(Envelope envelope) {
        return OVERHEAD_BYTES + Math.min(envelope.size(), LargeBodies.MAX_INLINE_BYTES);
    }

    void sendOn(PeerConnection connection) {
        LargeBodies.Staged body = staged;
        if (body == null) {
            frame = envelope.toFrame(calls.self(), number);
        } else if (!peer.isMuster() && envelope.size() <= connection.maxFrameBytes) {
            // Rust lets later messages overtake a staged one, so this one goes in a frame after all.
            staged = null;
            peer.budget.overdraw(heldBytes(envelope) - queuedBytes);
            queuedBytes = heldBytes(envelope);
            body.discard();
            frame = envelope.toFrame(calls.self(), number);
        } else {
            frame = envelope.toStagedFrame(calls.self(), number, body.handle());
            var unused = body.whenFreed().thenAccept(released -> {
                if (released && envelope.mode == Headers.Mode.FIRE) {
                    succeed(Headers.EMPTY);
                }
            });
        }
        this.connection = connection;
        connection.transport().send(this);
    }

    /** For the protocol's own requests, which are never staged. */
    void sendOnReplyChannel(PeerConnection replies) {
        frame = envelope.toFrame(calls.self(), number);
        connection = replies;
        onReplyChannel = true;
        peer.replies.send(replies, this, 0);
    }

    private void dequeued() {
        peer.budget.release(queuedBytes);
        if (onReplyChannel) {
            peer.replies.ended(0);
        }
    }

    @Override
    public Frame frame() {
        return requireNonNull(frame);
    }

    @Override
    public boolean claim() {
        return (!isSend() || peer.sends.letsPass(envelope.name)) && state.compareAndSet(QUEUED, CLAIMED);
    }

    /** Whether this is an application's fire-and-forget message. */
    private boolean isSend() {
        return envelope.mode == Headers.Mode.FIRE && !onReplyChannel;
    }

    boolean isFencedOff() {
        return isSend() && !peer.sends.isOpenTo(envelope.name);
    }

    /** Completes with whether the peer answered at all. A failure or a refusal counts as an answer. */
    public CompletableFuture<Boolean> whenEnded() {
        return result.handle((reply, failure) -> wasAnswered);
    }

    @Override
    public void written() {
        dequeued();
        if (envelope.mode == Headers.Mode.FIRE && staged == null) {
            succeed(Headers.EMPTY);
        }
    }

    /** A claimed call keeps waiting: the write may have got through, and its reply comes by another connection. */
    @Override
    public void failed(IOException cause) {
        dequeued();
        if (state.get() != CLAIMED && isFencedOff()) {
            giveUp(DRAINING, true, null);
        } else if (state.get() != CLAIMED || envelope.mode == Headers.Mode.FIRE) {
            giveUp(Text.describe(cause), true, cause);
        }
    }

    void answered(Frame reply, boolean failed, Transport.Source source) {
        wasAnswered = true;
        if (reply.type() == Frame.Type.SHUTTING_DOWN) {
            refusedForDrain = reply.payload().length == 0;
            if (!refusedForDrain) {
                peer.refused();
            }
            fail(Outcome.NOT_RUN, refusedForDrain ? DRAINING : text(reply), true, null);
            return;
        }
        peer.repliesOn(source);
        if (!failed) {
            String stagedReply = Headers.stagedReply(reply);
            if (stagedReply == null) {
                succeed(reply.payload());
            } else if (!pullingReply) {
                pullingReply = true;
                Thread.ofVirtual().name("muster-pull").start(() -> pullReply(stagedReply));
            }
            return;
        }
        // Rust also nacks a handler that panicked, so only these texts show that none was started.
        String why = text(reply);
        boolean notRun = reply.type() == Frame.Type.ACK
                && (why.equals(Text.escape(Headers.notFound(envelope.name))) || why.startsWith(Headers.NOT_STARTED));
        if (settle()) {
            result.completeExceptionally(envelope.failure(
                    notRun ? Outcome.NOT_RUN : Outcome.FAILED, peer, why, ErrorText.codeIn(why), null));
        }
    }

    private void pullReply(String handle) {
        try {
            succeed(calls.largeBodies().pullReply(handle, envelope.deadline));
        } catch (Throwable e) {
            fail(Outcome.UNKNOWN, "it ran, but its reply could not be pulled: " + Text.describe(e), false, e);
        }
    }

    private static String text(Frame reply) {
        return Text.escape(
                new String(reply.payload(), 0, Math.min(reply.payload().length, ErrorText.MAX_CHARS), UTF_8));
    }

    void giveUpIfOverdue() {
        PeerConnection sentOn = connection;
        IOException loss = sentOn == null || pullingReply ? null : sentOn.finalLoss(peer.replySource());
        if (loss != null) {
            giveUp(Text.describe(loss), true, loss);
        } else if (envelope.deadline.hasPassed()) {
            String stage = sentOn == null ? "it did not answer the greeting" : "no answer";
            giveUp(stage + " within " + Text.duration(envelope.timeout), sentOn == null, new TimeoutException());
        } else if (envelope.isAbandoned()) {
            giveUp("its caller stopped waiting", false, null);
        }
    }

    /** Recalls the frame if it has not left, and a staged payload if it has not been asked for. */
    void giveUp(String why, boolean peerAtFault, @Nullable Throwable cause) {
        state.compareAndSet(QUEUED, RECALLED);
        LargeBodies.Staged body = staged;
        boolean recalled = state.get() == RECALLED || (body != null && body.discard());
        fail(recalled ? Outcome.NOT_RUN : Outcome.UNKNOWN, why, peerAtFault, cause);
    }

    private boolean settle() {
        boolean first = calls.settle(this);
        LargeBodies.Staged body = staged;
        if (first && body != null) {
            body.discard();
        }
        return first;
    }

    private void succeed(byte[] payload) {
        if (settle()) {
            result.complete(payload);
        }
    }

    private void fail(Outcome outcome, String why, boolean peerAtFault, @Nullable Throwable cause) {
        if (settle()) {
            this.peerAtFault = peerAtFault;
            result.completeExceptionally(envelope.failure(outcome, peer, why, cause));
        }
    }
}
