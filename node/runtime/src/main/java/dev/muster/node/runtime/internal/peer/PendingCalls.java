package dev.muster.node.runtime.internal.peer;

import dev.muster.discovery.internal.text.Text;
import dev.muster.node.CallException;
import dev.muster.node.RendezvousException;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The calls that await their result. A periodic sweep gives up on the overdue, so that no call pays for a timer. */
public final class PendingCalls {
    private final Map<Long, Call> pending = new ConcurrentHashMap<>();
    private final AtomicLong numbers = new AtomicLong();

    /** Bounds the late replies being declined. Any others expire at their owner. */
    private final Semaphore declining = new Semaphore(1024);

    private final AdmissionGate outbound;
    private final Supplier<LargeBodies> largeBodies;
    private final long self;

    /** @param largeBodies comes by a supplier because it makes calls itself, and so is created after this */
    public PendingCalls(WorkerId self, AdmissionGate outbound, Supplier<LargeBodies> largeBodies) {
        this.self = self.bits();
        this.outbound = outbound;
        this.largeBodies = largeBodies;
    }

    LargeBodies largeBodies() {
        return largeBodies.get();
    }

    long self() {
        return self;
    }

    /**
     * Sends a request to one peer.
     *
     * @param mayWait whether to wait for room in the peer's queue
     * @throws CallException if there is none
     */
    Call send(Peer peer, Envelope envelope, boolean mayWait) {
        LargeBodies.Staged staged = makeRoom(peer, envelope, mayWait);
        Call call = open(peer, envelope, staged);
        if (outbound.isClosed()) {
            call.failed(new IOException("this node has shut down"));
        } else {
            peer.submit(call);
        }
        return call;
    }

    /** Takes room in the peer's queue, and stages the payload if it is large. */
    private LargeBodies.@Nullable Staged makeRoom(Peer peer, Envelope envelope, boolean mayWait) {
        long bytes = Call.queuedBytes(envelope);
        try {
            if (!peer.budget.tryTake(bytes) && !(mayWait && peer.budget.take(bytes, envelope.deadline))) {
                throw envelope.failure(
                        CallException.Outcome.NOT_RUN, peer, "the queue to it is at this node's maxQueuedBytes", null);
            }
            try {
                return envelope.payload.length > LargeBodies.MAX_INLINE_BYTES
                        ? largeBodies().stageRequest(envelope.payload, envelope.deadline, mayWait)
                        : null;
            } catch (RendezvousException | InterruptedException e) {
                peer.budget.release(bytes);
                throw e;
            }
        } catch (RendezvousException noRoom) {
            throw envelope.failure(CallException.Outcome.NOT_RUN, peer, Text.describe(noRoom), noRoom);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw envelope.failure(CallException.Outcome.NOT_RUN, peer, "interrupted while it waited for room", e);
        }
    }

    /** {@code staged} holds the payload, if that is large. */
    Call open(Peer peer, Envelope envelope, LargeBodies.@Nullable Staged staged) {
        Call call = new Call(this, peer, envelope, staged, numbers.incrementAndGet());
        if (delaysGoodbye(call)) {
            peer.callOpened();
        }
        pending.put(call.number, call);
        return call;
    }

    /** Removes the call. Returns true to exactly one thread, which then completes it. */
    boolean settle(Call call) {
        boolean first = pending.remove(call.number) != null;
        if (first && delaysGoodbye(call)) {
            call.peer.callSettled();
        }
        return first;
    }

    /** A shutdown's own calls delay no goodbye, or two nodes that leave together would each wait for the other's answer. */
    private static boolean delaysGoodbye(Call call) {
        String name = call.envelope.name;
        return !name.equals(Greetings.GOODBYE) && !name.equals(Greetings.DRAIN) && !name.equals(Greetings.PING);
    }

    public void received(Frame frame, Transport.Source source) {
        Headers.Reply reply = Headers.readReply(frame);
        Call call = reply == null || reply.requester() != self ? null : pending.get(reply.number());
        if (reply != null && call != null) {
            call.answered(frame, reply.failed(), source);
        } else if (reply != null && reply.requester() == self) {
            String staged = Headers.stagedReply(frame);
            if (staged != null && declining.tryAcquire()) {
                Thread.ofVirtual().name("muster-decline").start(() -> {
                    largeBodies().decline(staged);
                    declining.release();
                });
            }
        }
    }

    public void sweep() {
        pending.values().forEach(Call::giveUpIfOverdue);
    }

    public void giveUpAll(String why) {
        pending.values().forEach(call -> call.giveUp(why, false, null));
    }
}
