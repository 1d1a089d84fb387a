package dev.muster.node.runtime.internal.dispatch;

import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.runtime.internal.limits.Limit;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.runtime.internal.limits.SharedLimit;
import dev.muster.node.runtime.internal.peer.ReplyChannel;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Weighs the requests being served against {@code maxInFlight}, such that no one handler or caller shuts out the rest. Requests are
 * told apart by sender only near the limit, so the usual request takes no lock.
 */
final class InFlightLimiter {
    private static final int MOST_KEPT_FOR_A_HANDLER = 64;

    /** What a request takes beyond its bytes. */
    private static final int OVERHEAD_BYTES = 2048;

    /** A peer's streams alone may have some hundreds of frames queued. */
    private static final int LEAST_BACKLOG = 1024;

    private final AdmissionGate gate;
    private final int maxRequests;
    private final long maxBytes;
    private final long maxKeptBytes;
    private final SharedLimit reserve;
    private final SharedLimit exempt;
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong keptBytes = new AtomicLong();

    InFlightLimiter(Limits limits, AdmissionGate gate) {
        this.gate = gate;
        this.maxRequests = limits.getInt(Limit.IN_FLIGHT);
        this.maxBytes = limits.get(Limit.IN_FLIGHT_BYTES);
        this.maxKeptBytes = Math.max(maxBytes, limits.get(Limit.KEPT_SEND_BYTES));
        this.reserve = new SharedLimit(maxBytes);
        this.exempt = new SharedLimit(limits.get(Limit.EXEMPT_BYTES));
    }

    void add(long change) {
        bytes.addAndGet(change);
    }

    /**
     * Counts a request in until {@link #exit}, even one that is over the limit. The others' load never shuts out a small one that is
     * exempt, or whose handler is nearly idle. So a busy node answers its heartbeat, and a slow handler starves no other.
     *
     * @return what to run when the request ends, or null if it is over the limit
     */
    @Nullable
    Runnable enter(Handlers.Entry handler, long size, long sender) {
        long total = bytes.addAndGet(size);
        int ofHandler = handler.inFlight().incrementAndGet();
        boolean small = size <= Limits.SMALL_MESSAGE_BYTES;
        boolean passesDrain = handler.dispatch().runsDuringDrain();
        // A stream's batches must not wait for the other handlers' calls to end. Their bytes bound the large ones.
        int requests = passesDrain && !small ? ofHandler : Math.max(gate.inFlight(), ofHandler);
        boolean fitsCommonPart = requests <= SharedLimit.commonPart(maxRequests)
                && (total <= SharedLimit.commonPart(maxBytes) || total == size);
        if (fitsCommonPart || (small && ofHandler <= Math.min(MOST_KEPT_FOR_A_HANDLER, maxRequests / 16))) {
            return () -> {};
        }
        // In the reserve a request weighs at least its part of the bytes, which bounds their number too.
        return small && passesDrain
                ? exempt.tryTake(sender, size + OVERHEAD_BYTES)
                : reserve.tryTakeFromReserve(sender, Math.max(size, maxBytes / maxRequests));
    }

    void exit(Handlers.Entry handler, long size) {
        bytes.addAndGet(-size);
        handler.inFlight().decrementAndGet();
    }

    /** Counts a send that is kept beyond the limit. Returns what to run when it ends, or null if no more may be kept. */
    @Nullable
    Runnable tryKeep(long size) {
        long before = keptBytes.getAndUpdate(now -> now <= maxKeptBytes ? now + size : now);
        return before <= maxKeptBytes ? () -> keptBytes.addAndGet(-size) : null;
    }

    private boolean isFarOver() {
        return bytes.get() - maxBytes > maxKeptBytes;
    }

    /** A cheap test that passes whenever one peer's unread replies can be {@linkplain #hasTooManyUnread too many}. */
    boolean isHigh() {
        return gate.inFlight() > threeQuarters(maxRequests) || bytes.get() > threeQuarters(maxBytes);
    }

    /** Far over the limit, any large reply that is unread is too many, since several callers may not be reading. */
    boolean hasTooManyUnread(ReplyChannel replies) {
        return replies.unsentFrames() > Math.max(threeQuarters(maxRequests), LEAST_BACKLOG)
                || replies.unsentLargeBytes() > (isFarOver() ? 0 : threeQuarters(maxBytes));
    }

    private static long threeQuarters(long limit) {
        return limit - limit / 4;
    }
}
