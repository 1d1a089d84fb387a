package dev.muster.discovery;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Draws from a fixed, non-empty list of candidates in proportion to their weights, which are all above 0. */
final class WeightedDraw {
    /** So that a pick goes through the whole list only when nearly all of it is sidelined. */
    private static final int DRAWS_BEFORE_SCAN = 32;

    private final List<PickTracker.Candidate> candidates;
    private final long[] runningTotals;

    WeightedDraw(List<PickTracker.Candidate> candidates) {
        this.candidates = candidates;
        this.runningTotals = new long[candidates.size()];
        long total = 0;
        for (int i = 0; i < runningTotals.length; i++) {
            total += candidates.get(i).endpoint().weight();
            runningTotals[i] = total;
        }
    }

    PickTracker.Candidate drawAny() {
        long ticket = 1 + ThreadLocalRandom.current().nextLong(runningTotals[runningTotals.length - 1]);
        int found = Arrays.binarySearch(runningTotals, ticket);
        return candidates.get(found >= 0 ? found : -found - 1);
    }

    /** Draws among the candidates that are not sidelined; null if there is none. */
    PickTracker.@Nullable Candidate drawUsable() {
        for (int draws = Math.min(DRAWS_BEFORE_SCAN, candidates.size()); draws > 0; draws--) {
            PickTracker.Candidate candidate = drawAny();
            if (!candidate.usage().isSidelined()) {
                return candidate;
            }
        }
        PickTracker.Candidate chosen = null;
        long total = 0;
        for (PickTracker.Candidate candidate : candidates) {
            if (!candidate.usage().isSidelined()) {
                total += candidate.endpoint().weight();
                if (ThreadLocalRandom.current().nextLong(total)
                        < candidate.endpoint().weight()) {
                    chosen = candidate;
                }
            }
        }
        return chosen;
    }
}
