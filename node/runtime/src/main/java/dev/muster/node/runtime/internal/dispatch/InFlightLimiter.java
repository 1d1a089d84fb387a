package dev.muster.node.runtime.internal.dispatch;

import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.runtime.internal.peer.ReplyChannel;
import java.util.concurrent.atomic.AtomicLong;

/** Weighs the requests being served against {@code maxInFlight}, such that no one handler or caller shuts out the rest. */
final class InFlightLimiter {
    private static final int MOST_KEPT_FOR_A_HANDLER = 64;

    /** A peer's streams alone may have some hundreds of frames queued. */
    private static final int LEAST_BACKLOG = 1024;

    private final Limits limits;
    private final AdmissionGate gate;
    private final AtomicLong bytes = new AtomicLong();

    InFlightLimiter(Limits limits, AdmissionGate gate) {
        this.limits = limits;
        this.gate = gate;
    }

    void add(long change) {
        bytes.addAndGet(change);
    }

    /**
     * Counts a request in, and returns whether it is within the limit. The others' load never shuts out a small one that is
     * exempt, or whose handler is nearly idle. So a busy node answers its heartbeat, and a slow handler starves no other.
     */
    boolean enter(Handlers.Entry handler, long size) {
        long total = bytes.addAndGet(size);
        int ofHandler = handler.inFlight().incrementAndGet();
        boolean bytesFit = total <= limits.inFlightBytes() || total == size;
        if (handler.dispatch().runsDuringDrain()) {
            return ofHandler <= limits.inFlight() && (bytesFit || size <= Limits.SMALL_MESSAGE_BYTES);
        }
        return (bytesFit && gate.inFlight() <= limits.inFlight())
                || (size <= Limits.SMALL_MESSAGE_BYTES
                        && ofHandler <= Math.min(MOST_KEPT_FOR_A_HANDLER, limits.inFlight() / 16));
    }

    void exit(Handlers.Entry handler, long size) {
        bytes.addAndGet(-size);
        handler.inFlight().decrementAndGet();
    }

    /** Whether so much has been kept beyond the limit, apart from a request of this size, that no more may be. */
    boolean isFarOver(long size) {
        return bytes.get() - size - limits.inFlightBytes()
                > Math.max(limits.inFlightBytes(), Limits.DEFAULTS.inFlightBytes());
    }

    /** A cheap test that passes whenever one peer's unread replies can be {@linkplain #hasTooManyUnread too many}. */
    boolean isHigh() {
        return gate.inFlight() > most(limits.inFlight()) || bytes.get() > most(limits.inFlightBytes());
    }

    boolean hasTooManyUnread(ReplyChannel replies) {
        return replies.unsentFrames() > Math.max(most(limits.inFlight()), LEAST_BACKLOG)
                || replies.unsentLargeBytes() > most(limits.inFlightBytes());
    }

    private static long most(long limit) {
        return limit - limit / 4;
    }
}
