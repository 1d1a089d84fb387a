package dev.muster.discovery;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One server's record of failures, which decides when it is sidelined and for how long. Thread-safe. */
final class Failures {
    private static final int MAX_IN_A_ROW = 5;
    private static final int MAX_DOUBLINGS = 4;

    private final Duration firstSideline;
    private final MonotonicClock clock;
    private volatile @Nullable Deadline until;
    private volatile int inARow;
    private int doublings;

    /** Counts the sidelinings. The picks that were open before the last one tell nothing new, so they are ignored. */
    private volatile int round;

    Failures(Duration firstSideline, MonotonicClock clock) {
        this.firstSideline = firstSideline;
        this.clock = clock;
    }

    int round() {
        return round;
    }

    /** Null unless it is sidelined now. */
    @Nullable
    Deadline sidelinedUntil() {
        Deadline end = until;
        return end == null || end.hasPassed() ? null : end;
    }

    /** Returns whether this sidelines the server. */
    synchronized boolean failed(int roundOfPick, boolean unreachable) {
        if (!counts(roundOfPick)) {
            return false;
        }
        inARow = inARow + 1;
        // A server that has not worked since it was last sidelined gets only one try.
        if (!unreachable && inARow < MAX_IN_A_ROW && until == null) {
            return false;
        }
        doublings = until == null ? 0 : Math.min(doublings + 1, MAX_DOUBLINGS);
        until = Deadline.after(Deadline.shorter(firstSideline, Deadline.FOREVER).multipliedBy(1L << doublings), clock);
        round = round + 1;
        return true;
    }

    void succeeded(int roundOfPick) {
        if (inARow > 0) {
            synchronized (this) {
                if (counts(roundOfPick)) {
                    inARow = 0;
                    until = null;
                }
            }
        }
    }

    private boolean counts(int roundOfPick) {
        return roundOfPick == round && sidelinedUntil() == null;
    }
}
