package dev.muster.discovery;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A way to pick among a {@link View}'s endpoints. It follows the View, is thread-safe, and is worth keeping: it filters
 * once per change of the list, not once per pick. Each condition must depend on the endpoint alone, and must not throw.
 */
public final class Selection {
    private final View view;
    private final PickTracker tracker;
    private final Predicate<Endpoint> required;
    private final Predicate<Endpoint> excluded;
    private final List<Preference> preferences;
    private final BalancingPolicy policy;
    private final AtomicLong turn;
    private volatile @Nullable Ranking ranking;

    /** A record, so that equal pairs share their {@link Preference}. */
    private record HasPair(String key, String value) implements Predicate<Endpoint> {
        HasPair {
            requireNonNull(key);
            requireNonNull(value);
        }

        @Override
        public boolean test(Endpoint endpoint) {
            return value.equals(endpoint.metadata().get(key));
        }
    }

    Selection(View view, PickTracker tracker) {
        this(view, tracker, endpoint -> true, endpoint -> false, List.of(), BalancingPolicy.RANDOM, new AtomicLong());
    }

    private Selection(
            View view,
            PickTracker tracker,
            Predicate<Endpoint> required,
            Predicate<Endpoint> excluded,
            List<Preference> preferences,
            BalancingPolicy policy,
            AtomicLong turn) {
        this.view = view;
        this.tracker = tracker;
        this.required = required;
        this.excluded = excluded;
        this.preferences = preferences;
        this.policy = policy;
        this.turn = turn;
    }

    /** Only the endpoints with this metadata pair. */
    public Selection where(String key, String value) {
        return where(new HasPair(key, value));
    }

    /** Only the endpoints that meet a condition. */
    public Selection where(Predicate<? super Endpoint> condition) {
        return new Selection(view, tracker, required.and(condition), excluded, preferences, policy, turn);
    }

    /**
     * Leaves out endpoints that the caller knows to be down, such as those that a call has tried. Unlike those that
     * {@link #where} leaves out, they count as capacity that a preference has lost.
     */
    public Selection excluding(Predicate<? super Endpoint> down) {
        return new Selection(view, tracker, required, excluded.or(down), preferences, policy, turn);
    }

    /**
     * The endpoints with this pair, as long as half of them are left. Below that, picks spill over to the rest, so that no
     * preferred endpoint gets over twice its usual load. An earlier preference outranks a later.
     */
    public Selection prefer(String key, String value) {
        return prefer(new HasPair(key, value));
    }

    /** As {@link #prefer(String, String)}, for the endpoints that meet a condition. Their losses count from its first use. */
    public Selection prefer(Predicate<? super Endpoint> condition) {
        List<Preference> extended = new ArrayList<>(preferences);
        extended.add(tracker.preference(requireNonNull(condition)));
        return new Selection(view, tracker, required, excluded, List.copyOf(extended), policy, turn);
    }

    /** Chooses by this policy, in place of {@link BalancingPolicy#RANDOM}. */
    public Selection using(BalancingPolicy policy) {
        AtomicLong ownTurn = new AtomicLong(ThreadLocalRandom.current().nextInt());
        return new Selection(view, tracker, required, excluded, preferences, requireNonNull(policy), ownTurn);
    }

    /** The endpoints that are not left out or sidelined just now, preferred or not. The list is safe to keep. */
    public List<Endpoint> endpoints() {
        return ranking().pickable();
    }

    /**
     * Picks by the policy. A sidelined endpoint is picked only if every other has failed too. Close the pick when the call
     * has ended: the endpoint's withdrawal waits for that.
     *
     * @throws NoEndpointException if there is nothing to pick
     */
    public Pick pick() {
        return pick(null);
    }

    /**
     * As {@link #pick()}, by consistent hashing: every caller with the same list gives a key the same endpoint, and keys are
     * shared out by weight. A key moves only to or from an endpoint that has changed. With a null key, the policy picks.
     */
    public Pick pick(@Nullable String key) {
        // Goes round again only if the list changed under it.
        while (true) {
            View.Status status = view.status();
            Ranking current = ranking();
            if (status == View.Status.CLOSED || current.pickable().isEmpty()) {
                throw nothingToPick(status);
            }
            PickTracker.Candidate candidate = key == null
                    ? choose(current.tierAt(ThreadLocalRandom.current().nextDouble()))
                    : current.tierAt(Tier.uniform(key.hashCode())).ownerOf(key.hashCode());
            if (candidate.usage().tryOpen()) {
                return new Pick(candidate);
            }
        }
    }

    private PickTracker.Candidate choose(Tier tier) {
        return switch (policy) {
            case RANDOM -> tier.random();
            case ROUND_ROBIN -> tier.inTurn(turn);
            case LEAST_LOADED -> tier.leastLoadedOfTwo();
        };
    }

    private Ranking ranking() {
        Ranking current = ranking;
        if (current == null || !current.isCurrent(tracker)) {
            current = new Ranking(tracker, required, excluded, preferences);
            ranking = current;
        }
        return current;
    }

    private NoEndpointException nothingToPick(View.Status status) {
        int listed = view.endpoints().size();
        String why = switch (status) {
            case LOADING -> "the View has not loaded yet" + view.lastFailureText();
            case CLOSED -> "the View is closed";
            case CURRENT, STALE ->
                listed == 0 ? "none is registered" : "none of " + listed + " matches and has a weight above 0";
        };
        return new NoEndpointException("no endpoint of " + view.service() + " to pick: " + why, status);
    }
}
