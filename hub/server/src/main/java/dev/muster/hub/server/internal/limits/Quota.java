package dev.muster.hub.server.internal.limits;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import java.util.HashMap;
import java.util.Map;

/**
 * A limit that clients share, with a count of what each holds. Any client may fill seven eighths of it. The last eighth is
 * kept for those that hold little, and the same goes for the heap that all quotas share. Thread-safe.
 *
 * <p>A whole fleet often has one token, so each of its addresses counts as a client. But a token at many addresses must not
 * shut the other tokens out, so the last sixteenth is only for those whose token holds little in all.
 */
public final class Quota {
    /** A client holds little if it holds no more than the limit divided by this. */
    private static final int LITTLE_DIVISOR = 64;

    private final Limit limit;
    private final String problem;
    private final long max;
    private final long heapBytesEach;
    private final HeapBudget heap;
    private final Map<Client, Long> held = new HashMap<>();
    private long used;

    /**
     * @param problem how a refusal begins
     * @param max the limit, in the units that are acquired
     * @param heapBytesEach what one unit takes of the heap's budget; 0 if that budget does not apply
     */
    Quota(Limit limit, String problem, long max, long heapBytesEach, HeapBudget heap) {
        this.limit = limit;
        this.problem = problem;
        this.max = max;
        this.heapBytesEach = heapBytesEach;
        this.heap = heap;
    }

    public long max() {
        return max;
    }

    public Limit limit() {
        return limit;
    }

    /** Counts an amount against a client, or throws the {@linkplain #refusal() refusal}. */
    public void acquire(Client client, long amount) {
        if (!tryAcquire(client, amount)) {
            throw refusal();
        }
    }

    public boolean tryAcquire(Client client, long amount) {
        return tryGrow(client, 0, amount);
    }

    /**
     * Lets one holding, such as a request's body, grow from one size to another. The only holding may pass the limit, which is
     * on the total and not on one. Shrinking always succeeds.
     */
    public synchronized boolean tryGrow(Client client, long from, long to) {
        long more = to - from;
        boolean isOnlyHolding = used == from && heapFillWith(more) <= 1;
        boolean fits = more <= 0 || isOnlyHolding || hasRoom(client, more);
        if (fits) {
            add(client, more);
        }
        return fits;
    }

    private boolean hasRoom(Client client, long more) {
        return isWithin(8, more)
                || (wouldHoldLittle(client, more) && isWithin(16, more))
                || (wouldHoldLittle(client.principal() == null ? client : client.atAnyAddress(), more)
                        && isWithin(Long.MAX_VALUE, more));
    }

    /** Whether this much more leaves one of so many parts free, of both this quota and the heap's budget. */
    private boolean isWithin(long parts, long more) {
        return used + more <= max - max / parts && heapFillWith(more) <= 1 - 1.0 / parts;
    }

    private double heapFillWith(long more) {
        return heapBytesEach == 0 ? 0 : heap.fillWith(more * heapBytesEach);
    }

    private boolean wouldHoldLittle(Client client, long more) {
        return held(client) == 0 || held(client) + more <= max / LITTLE_DIVISOR;
    }

    /** Counts an amount whether or not it fits. */
    public synchronized void add(Client client, long amount) {
        count(client, amount);
        if (client.principal() != null) {
            count(client.atAnyAddress(), amount);
        }
        // A store may bring more records than the limit allows. The excess must not close the other quotas too.
        heap.usedBytes().addAndGet((Math.min(used + amount, max) - Math.min(used, max)) * heapBytesEach);
        used += amount;
    }

    private void count(Client client, long amount) {
        if (held.merge(client, amount, Long::sum) == 0) {
            held.remove(client);
        }
    }

    public void release(Client client, long amount) {
        add(client, -amount);
    }

    public synchronized long held(Client client) {
        return held.getOrDefault(client, 0L);
    }

    public boolean holdsLittle(Client client) {
        return held(client) <= Math.max(1, max / LITTLE_DIVISOR);
    }

    /** Whether three quarters are in use, of this quota or of the heap's budget. */
    public synchronized boolean isScarce() {
        return !isWithin(4, 1);
    }

    /** Whether this quota is what refuses a client that holds much, and not the heap's budget. */
    public synchronized boolean isAtOwnLimit() {
        return used >= max - max / 8;
    }

    public HubException refusal() {
        String cause = heapFillWith(0) > 0.8 ? ", and the hub's heap is nearly full (raise -Xmx)" : "";
        return limit.refusal(ErrorCode.UNAVAILABLE, problem + cause);
    }
}
