package dev.muster.node.runtime.internal;

import dev.muster.node.WorkerId;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** The calls that await their result. A periodic sweep gives up on the overdue, so that no call pays for a timer. */
final class Calls {
    private final Map<Long, Call> pending = new ConcurrentHashMap<>();
    private final AtomicLong numbers = new AtomicLong();
    private final long self;

    Calls(WorkerId self) {
        this.self = self.bits();
    }

    Call open(Peer peer, Envelope envelope) {
        Call call = new Call(this, peer, envelope, self, numbers.incrementAndGet());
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

    /** A goodbye does not, or two nodes that leave together would each wait for the other's answer. */
    private static boolean delaysGoodbye(Call call) {
        return !call.envelope.name.equals(Greetings.GOODBYE);
    }

    void received(Frame frame, Transport.Source source) {
        Headers.Reply reply = Headers.readReply(frame);
        Call call = reply == null || reply.requester() != self ? null : pending.get(reply.number());
        if (reply != null && call != null) {
            call.answered(frame, reply.failed(), source);
        }
    }

    void sweep() {
        pending.values().forEach(Call::giveUpIfOverdue);
    }

    void giveUpAll(String why) {
        pending.values().forEach(call -> call.giveUp(why, false, null));
    }
}
