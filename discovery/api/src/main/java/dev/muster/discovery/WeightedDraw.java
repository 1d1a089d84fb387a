package dev.muster.discovery;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Draws from a fixed, non-empty list of seats in proportion to their weights, which are all above 0. */
final class WeightedDraw {
    /** So that a pick goes through the whole list only when nearly all of it is sidelined. */
    private static final int DRAWS_BEFORE_SCAN = 32;

    private final List<PickTracker.Seat> seats;
    private final long[] runningTotals;

    WeightedDraw(List<PickTracker.Seat> seats) {
        this.seats = seats;
        this.runningTotals = new long[seats.size()];
        long total = 0;
        for (int i = 0; i < runningTotals.length; i++) {
            total += seats.get(i).endpoint().weight();
            runningTotals[i] = total;
        }
    }

    PickTracker.Seat drawAny() {
        long ticket = 1 + ThreadLocalRandom.current().nextLong(runningTotals[runningTotals.length - 1]);
        int found = Arrays.binarySearch(runningTotals, ticket);
        return seats.get(found >= 0 ? found : -found - 1);
    }

    /** Draws among the seats that are not sidelined; null if there is none. */
    PickTracker.@Nullable Seat drawUsable() {
        for (int draws = Math.min(DRAWS_BEFORE_SCAN, seats.size()); draws > 0; draws--) {
            PickTracker.Seat seat = drawAny();
            if (!seat.usage().isSidelined()) {
                return seat;
            }
        }
        PickTracker.Seat chosen = null;
        long total = 0;
        for (PickTracker.Seat seat : seats) {
            if (!seat.usage().isSidelined()) {
                total += seat.endpoint().weight();
                if (ThreadLocalRandom.current().nextLong(total)
                        < seat.endpoint().weight()) {
                    chosen = seat;
                }
            }
        }
        return chosen;
    }
}
