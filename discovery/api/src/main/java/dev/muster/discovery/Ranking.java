package dev.muster.discovery;

import dev.muster.discovery.PickTracker.Candidate;
import dev.muster.discovery.PickTracker.Usage;
import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Selection}'s candidates in tiers, each with its share of the picks. It is made once for each change of the list
 * or of who is sidelined, so a pick only reads it.
 */
final class Ranking {
    /** A preferred endpoint takes up to this many times its usual load before the rest spills over. */
    private static final double MAX_OVERLOAD = 2;

    private final long version;
    private final Predicate<Endpoint> excluded;
    private final List<Tier> tiers = new ArrayList<>();
    private final List<Double> shares = new ArrayList<>();
    private final List<Endpoint> pickable;
    private final Set<Usage> failing = new HashSet<>();
    private final Set<Usage> sidelined;
    private @Nullable Deadline expiry;

    Ranking(
            PickTracker tracker,
            Predicate<Endpoint> required,
            Predicate<Endpoint> excluded,
            List<Preference> preferences) {
        // The version is read first, so a change in between makes this ranking out of date.
        this.version = tracker.version();
        this.excluded = excluded;
        List<Candidate> service = filter(tracker.candidates(), candidate -> candidate.weight() > 0);
        preferences.forEach(preference -> expireBy(preference.observe(tracker::candidates)));
        sidelined = sidelinedAmong(service);

        List<Candidate> eligible = filter(service, candidate -> required.test(candidate.endpoint()));
        List<Candidate> allowed = filter(eligible, candidate -> !excluded.test(candidate.endpoint()));
        if (allowed.stream().anyMatch(candidate -> !failing.contains(candidate.usage()))) {
            allowed = filter(allowed, this::isPickable);
            rank(eligible, required, preferences, 1);
        } else if (!allowed.isEmpty()) {
            // Nothing is known to work, so nothing is preferred or sidelined: any of them may be back first.
            add(new Tier(allowed), 1);
        }
        pickable = allowed.stream().map(Candidate::endpoint).toList();
    }

    /** Half of a service at most: those that have the longest to wait. If most seem to fail, the fault may be the caller's. */
    private Set<Usage> sidelinedAmong(List<Candidate> service) {
        Map<Usage, Duration> waits = new HashMap<>();
        for (Candidate candidate : service) {
            Deadline until = candidate.usage().failures().sidelinedUntil();
            if (until != null) {
                waits.put(candidate.usage(), until.remaining());
                expireBy(until);
            }
        }
        failing.addAll(waits.keySet());
        return waits.entrySet().stream()
                .sorted(Map.Entry.<Usage, Duration>comparingByValue().reversed())
                .limit(service.size() / 2)
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private void expireBy(@Nullable Deadline deadline) {
        if (deadline != null && (expiry == null || deadline.remaining().compareTo(expiry.remaining()) < 0)) {
            expiry = deadline;
        }
    }

    /** @param scope what the candidates have in common, which also picks out those that they have lost */
    private void rank(
            List<Candidate> candidates, Predicate<Endpoint> scope, List<Preference> preferences, double share) {
        if (share == 0) {
            return;
        }
        if (preferences.isEmpty()) {
            add(new Tier(filter(candidates, this::isPickable)), share);
            return;
        }
        Preference first = preferences.get(0);
        List<Preference> later = preferences.subList(1, preferences.size());
        List<Candidate> preferred = filter(candidates, candidate -> first.matches(candidate.endpoint()));
        List<Candidate> others = filter(candidates, candidate -> !first.matches(candidate.endpoint()));
        double preferredWeight = weight(preferred, this::isPickable);
        double kept = shareKept(
                preferredWeight / (preferredWeight + weight(others, this::isPickable)),
                capacityLeft(
                        preferred, first.largest(true).stream().filter(scope).count()),
                capacityLeft(others, first.largest(false).stream().filter(scope).count()));
        rank(preferred, scope.and(first::matches), later, share * kept);
        rank(others, scope.and(endpoint -> !first.matches(endpoint)), later, share * (1 - kept));
    }

    private void add(Tier tier, double share) {
        tiers.add(tier);
        shares.add(share);
    }

    /** Losses are compared with the others' losses, so a service that shrinks everywhere spills nothing. */
    private static double shareKept(double byWeightAlone, double preferredLeft, double othersLeft) {
        return preferredLeft == 0
                ? byWeightAlone
                : Math.max(byWeightAlone, Math.min(1, MAX_OVERLOAD * preferredLeft / othersLeft));
    }

    /** The part that is still listed, times the part of that which works. */
    private double capacityLeft(List<Candidate> listed, long mostListed) {
        double working = weight(listed, candidate -> isPickable(candidate) && !failing.contains(candidate.usage()));
        return working == 0
                ? 0
                : working / weight(listed, candidate -> true) * listed.size() / Math.max(listed.size(), mostListed);
    }

    private boolean isPickable(Candidate candidate) {
        return !sidelined.contains(candidate.usage()) && !excluded.test(candidate.endpoint());
    }

    private static double weight(List<Candidate> candidates, Predicate<Candidate> which) {
        return candidates.stream().filter(which).mapToLong(Candidate::weight).sum();
    }

    private static List<Candidate> filter(List<Candidate> candidates, Predicate<Candidate> which) {
        return candidates.stream().filter(which).toList();
    }

    boolean isCurrent(PickTracker tracker) {
        return version == tracker.version() && (expiry == null || !expiry.hasPassed());
    }

    /** Empty if and only if there are no tiers. */
    List<Endpoint> pickable() {
        return pickable;
    }

    /** The tier whose share holds a point in [0, 1). */
    Tier tierAt(double point) {
        int last = tiers.size() - 1;
        double end = 0;
        for (int i = 0; i < last; i++) {
            end += shares.get(i);
            if (point < end) {
                return tiers.get(i);
            }
        }
        return tiers.get(last);
    }
}
