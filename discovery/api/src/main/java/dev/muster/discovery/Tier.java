package dev.muster.discovery;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;

/** A fixed, non-empty list of equally preferred candidates, whose weights are all above 0, and the ways to choose one. */
final class Tier {
    private static final int DRAWS_FOR_A_RIVAL = 4;

    private final PickTracker.Candidate[] candidates;
    private final long[] runningTotals;
    private final boolean hasEqualWeights;

    Tier(List<PickTracker.Candidate> candidates) {
        this.candidates = candidates.toArray(PickTracker.Candidate[]::new);
        this.runningTotals = new long[candidates.size()];
        long total = 0;
        boolean equal = true;
        for (int i = 0; i < runningTotals.length; i++) {
            total += this.candidates[i].weight();
            runningTotals[i] = total;
            equal &= this.candidates[i].weight() == this.candidates[0].weight();
        }
        this.hasEqualWeights = equal;
    }

    PickTracker.Candidate random() {
        long ticket = 1 + ThreadLocalRandom.current().nextLong(runningTotals[runningTotals.length - 1]);
        int found = Arrays.binarySearch(runningTotals, ticket);
        return candidates[found >= 0 ? found : -found - 1];
    }

    PickTracker.Candidate inTurn(AtomicLong turn) {
        return hasEqualWeights ? candidates[Math.floorMod(turn.getAndIncrement(), candidates.length)] : random();
    }

    /** A tie goes to the first draw, so an idle service is picked by weight alone. */
    PickTracker.Candidate leastLoadedOfTwo() {
        PickTracker.Candidate first = random();
        for (int draws = 0; draws < DRAWS_FOR_A_RIVAL; draws++) {
            PickTracker.Candidate rival = random();
            if (!rival.usage().equals(first.usage())) {
                return rival.usage().openPicks() * first.weight()
                                < first.usage().openPicks() * rival.weight()
                        ? rival
                        : first;
            }
        }
        return first;
    }

    /**
     * Weighted rendezvous hashing: the key and each id give an exponential variate, and the least for its weight wins. So a
     * key moves only to or from an endpoint that changed, and every process agrees.
     */
    PickTracker.Candidate ownerOf(long keyHash) {
        PickTracker.Candidate owner = candidates[0];
        double least = Double.POSITIVE_INFINITY;
        for (PickTracker.Candidate candidate : candidates) {
            double uniform = uniform(keyHash ^ candidate.usage().idHash());
            // The variate is never below the uniform value, which spares nearly every candidate the logarithm.
            if (uniform < least * candidate.weight()) {
                double score = -StrictMath.log1p(-uniform) / candidate.weight();
                if (score < least) {
                    least = score;
                    owner = candidate;
                }
            }
        }
        return owner;
    }

    /** Spreads hashes evenly over [0, 1), with SplitMix64's multipliers. Changing it would move every key. */
    static double uniform(long hash) {
        long mixed = (hash ^ (hash >>> 30)) * 0xbf58476d1ce4e5b9L;
        mixed = (mixed ^ (mixed >>> 27)) * 0x94d049bb133111ebL;
        return ((mixed ^ (mixed >>> 31)) >>> 11) * 0x1.0p-53;
    }
}
