package dev.muster.node.runtime.internal.limits;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A limit, of bytes or of things, that no one peer can take all of. Seven eighths are common, and go to whoever comes first. The
 * last eighth is a reserve, of which each peer gets a quarter at most. Thread-safe.
 *
 * <p>The methods that take return what gives the amount back, which must be run once, or null if there is no room.
 */
public final class SharedLimit {
    private static final int PORTIONS = 4;

    private final ByteBudget common;
    private final long portion;
    private final Map<Object, Long> reservedByPeer = new HashMap<>();
    private long reserved;

    public SharedLimit(long limit) {
        this.common = new ByteBudget(commonPart(limit));
        this.portion = (limit - commonPart(limit)) / PORTIONS;
    }

    /** All of a limit that is too small to have a reserve. */
    public static long commonPart(long limit) {
        return limit - limit / (8 * PORTIONS) * PORTIONS;
    }

    public @Nullable Runnable tryTake(Object peer, long amount) {
        Runnable taken = tryTakeFromCommon(amount);
        return taken != null ? taken : tryTakeFromReserve(peer, amount);
    }

    public @Nullable Runnable tryTakeFromCommon(long amount) {
        return common.tryTake(amount) ? () -> common.release(amount) : null;
    }

    /** Waits for room in the common part, if there is none in either. */
    public @Nullable Runnable take(Object peer, long amount, Deadline deadline) throws InterruptedException {
        Runnable taken = tryTake(peer, amount);
        return taken == null && common.take(amount, deadline) ? () -> common.release(amount) : taken;
    }

    /** For an owner that counts the common part itself. */
    public synchronized @Nullable Runnable tryTakeFromReserve(Object peer, long amount) {
        if (amount > portionLeft(peer) || reserved + amount > portion * PORTIONS) {
            return null;
        }
        addReserved(peer, amount);
        return () -> addReserved(peer, -amount);
    }

    public synchronized long portionLeft(Object peer) {
        return portion - reservedByPeer.getOrDefault(peer, 0L);
    }

    private synchronized void addReserved(Object peer, long amount) {
        reserved += amount;
        if (reservedByPeer.merge(peer, amount, Long::sum) == 0) {
            reservedByPeer.remove(peer);
        }
    }

    public boolean isHalfFull() {
        return common.used() > common.limit() / 2;
    }
}
