package dev.muster.node.runtime.internal;

import dev.muster.node.runtime.internal.rendezvous.Parcel;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The calls that await their result. A periodic sweep gives up on the overdue, so that no call pays for a timer. */
final class Calls {
    private final Map<Long, Call> pending = new ConcurrentHashMap<>();
    private final AtomicLong numbers = new AtomicLong();

    /** Bounds the late replies being declined. Any others expire at their owner. */
    private final Semaphore declining = new Semaphore(1024);

    private final NodeCore node;
    private final long self;

    Calls(NodeCore node) {
        this.node = node;
        this.self = node.id().workerId().bits();
    }

    long self() {
        return self;
    }

    /** {@code staged} holds the payload, if that is large. */
    Call open(Peer peer, Envelope envelope, @Nullable Parcel staged) {
        Call call = new Call(node, peer, envelope, staged, numbers.incrementAndGet());
        if (delaysGoodbye(call)) {
            peer.callOpened();
        }
        pending.put(call.number, call);
        return call;
    }

    /** True for exactly one caller, who then completes the call. */
    boolean settle(Call call) {
        boolean first = pending.remove(call.number) != null;
        if (first && delaysGoodbye(call)) {
            call.peer.callSettled();
        }
        return first;
    }

    /** A shutdown's own calls do not, or two nodes that leave together would each wait for the other's answer. */
    private static boolean delaysGoodbye(Call call) {
        String name = call.envelope.name;
        return !name.equals(Greetings.GOODBYE) && !name.equals(SendDrain.NOTICE) && !name.equals(Greetings.PING);
    }

    void received(Frame frame, Transport.Source source) {
        Headers.Reply reply = Headers.readReply(frame);
        Call call = reply == null || reply.requester() != self ? null : pending.get(reply.number());
        if (reply != null && call != null) {
            call.answered(frame, reply.failed(), source);
        } else if (reply != null && reply.requester() == self) {
            String staged = Headers.stagedReply(frame);
            if (staged != null && declining.tryAcquire()) {
                Thread.ofVirtual().name("muster-decline").start(() -> {
                    node.largeBodies().decline(staged);
                    declining.release();
                });
            }
        }
    }

    void sweep() {
        pending.values().forEach(Call::giveUpIfOverdue);
    }

    void giveUpAll(String why) {
        pending.values().forEach(call -> call.giveUp(why, false, null));
    }
}
