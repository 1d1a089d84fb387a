package dev.muster.discovery;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;

/**
 * A way to pick among a {@link View}'s endpoints. It follows the View, is thread-safe, and is worth keeping: it filters
 * once per change of the list, not once per pick.
 */
public final class Selection {
    private final View view;
    private final PickTracker tracker;
    private final Predicate<Endpoint> required;
    private final List<Predicate<Endpoint>> preferences;
    private volatile Ranking ranking = new Ranking(List.of(), List.of());

    /** The eligible {@code candidates} in tiers, the most preferred first. */
    private record Ranking(List<PickTracker.Candidate> candidates, List<WeightedDraw> tiers) {}

    Selection(View view, PickTracker tracker) {
        this(view, tracker, endpoint -> endpoint.weight() > 0, List.of());
    }

    private Selection(
            View view, PickTracker tracker, Predicate<Endpoint> required, List<Predicate<Endpoint>> preferences) {
        this.view = view;
        this.tracker = tracker;
        this.required = required;
        this.preferences = preferences;
    }

    /** Only the endpoints with this metadata pair. */
    public Selection where(String key, String value) {
        return where(has(key, value));
    }

    /** Only the endpoints that meet a condition, which must depend on the endpoint alone. */
    public Selection where(Predicate<? super Endpoint> condition) {
        return new Selection(view, tracker, required.and(condition), preferences);
    }

    /** The endpoints with this pair while any is usable, otherwise the rest. An earlier preference outranks a later. */
    public Selection prefer(String key, String value) {
        List<Predicate<Endpoint>> extended = new ArrayList<>(preferences);
        extended.add(has(key, value));
        return new Selection(view, tracker, required, List.copyOf(extended));
    }

    /**
     * Picks at random, in proportion to weight. A sidelined endpoint is picked only if all are sidelined. Close the pick
     * when the call has ended: the endpoint's withdrawal waits for that.
     *
     * @throws NoEndpointException if there is nothing to pick
     */
    public Pick pick() {
        // Goes round again only if the list changed under it.
        while (true) {
            View.Status status = view.status();
            List<WeightedDraw> tiers = tiers();
            if (status == View.Status.CLOSED || tiers.isEmpty()) {
                throw nothingToPick(status);
            }
            PickTracker.Candidate candidate = draw(tiers);
            if (candidate.usage().tryOpen()) {
                return new Pick(candidate);
            }
        }
    }

    private static PickTracker.Candidate draw(List<WeightedDraw> tiers) {
        for (WeightedDraw tier : tiers) {
            PickTracker.Candidate candidate = tier.drawUsable();
            if (candidate != null) {
                return candidate;
            }
        }
        // Nothing is known to work, so no tier is preferred: one of the others may be back first.
        return tiers.get(ThreadLocalRandom.current().nextInt(tiers.size())).drawAny();
    }

    @SuppressWarnings("ReferenceEquality") // The tracker's list is new after every change.
    private List<WeightedDraw> tiers() {
        List<PickTracker.Candidate> candidates = tracker.candidates();
        Ranking cached = ranking;
        if (cached.candidates() != candidates) {
            List<WeightedDraw> tiers = new ArrayList<>();
            rank(
                    candidates.stream()
                            .filter(candidate -> required.test(candidate.endpoint()))
                            .toList(),
                    0,
                    tiers);
            cached = new Ranking(candidates, tiers);
            ranking = cached;
        }
        return cached.tiers();
    }

    private void rank(List<PickTracker.Candidate> candidates, int preference, List<WeightedDraw> tiers) {
        if (candidates.isEmpty()) {
            return;
        }
        if (preference == preferences.size()) {
            tiers.add(new WeightedDraw(candidates));
            return;
        }
        Predicate<PickTracker.Candidate> preferred =
                candidate -> preferences.get(preference).test(candidate.endpoint());
        rank(candidates.stream().filter(preferred).toList(), preference + 1, tiers);
        rank(candidates.stream().filter(preferred.negate()).toList(), preference + 1, tiers);
    }

    private NoEndpointException nothingToPick(View.Status status) {
        int listed = view.endpoints().size();
        String why = switch (status) {
            case LOADING -> "the View has not loaded yet";
            case CLOSED -> "the View is closed";
            case CURRENT, STALE ->
                listed == 0 ? "none is registered" : "none of " + listed + " matches and has a weight above 0";
        };
        return new NoEndpointException("no endpoint of " + view.service() + " to pick: " + why, status);
    }

    private static Predicate<Endpoint> has(String key, String value) {
        requireNonNull(key);
        requireNonNull(value);
        return endpoint -> value.equals(endpoint.metadata().get(key));
    }
}
