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
    private final PickTracker roster;
    private final Predicate<Endpoint> required;
    private final List<Predicate<Endpoint>> preferences;
    private volatile Ranking ranking = new Ranking(List.of(), List.of());

    /** The eligible {@code seats} in tiers, the most preferred first. */
    private record Ranking(List<PickTracker.Seat> seats, List<WeightedDraw> tiers) {}

    Selection(View view, PickTracker roster) {
        this(view, roster, endpoint -> endpoint.weight() > 0, List.of());
    }

    private Selection(
            View view, PickTracker roster, Predicate<Endpoint> required, List<Predicate<Endpoint>> preferences) {
        this.view = view;
        this.roster = roster;
        this.required = required;
        this.preferences = preferences;
    }

    /** Only the endpoints with this metadata pair. */
    public Selection where(String key, String value) {
        return where(has(key, value));
    }

    /** Only the endpoints that meet a condition, which must depend on the endpoint alone. */
    public Selection where(Predicate<? super Endpoint> condition) {
        return new Selection(view, roster, required.and(condition), preferences);
    }

    /** The endpoints with this pair while any is usable, otherwise the rest. An earlier preference outranks a later. */
    public Selection prefer(String key, String value) {
        List<Predicate<Endpoint>> extended = new ArrayList<>(preferences);
        extended.add(has(key, value));
        return new Selection(view, roster, required, List.copyOf(extended));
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
            PickTracker.Seat seat = draw(tiers);
            if (seat.usage().tryOpen()) {
                return new Pick(seat);
            }
        }
    }

    private static PickTracker.Seat draw(List<WeightedDraw> tiers) {
        for (WeightedDraw tier : tiers) {
            PickTracker.Seat seat = tier.drawUsable();
            if (seat != null) {
                return seat;
            }
        }
        // Nothing is known to work, so no tier is preferred: one of the others may be back first.
        return tiers.get(ThreadLocalRandom.current().nextInt(tiers.size())).drawAny();
    }

    @SuppressWarnings("ReferenceEquality") // The roster's list is new after every change.
    private List<WeightedDraw> tiers() {
        List<PickTracker.Seat> seats = roster.seats();
        Ranking cached = ranking;
        if (cached.seats() != seats) {
            List<WeightedDraw> tiers = new ArrayList<>();
            rank(seats.stream().filter(seat -> required.test(seat.endpoint())).toList(), 0, tiers);
            cached = new Ranking(seats, tiers);
            ranking = cached;
        }
        return cached.tiers();
    }

    private void rank(List<PickTracker.Seat> seats, int preference, List<WeightedDraw> tiers) {
        if (seats.isEmpty()) {
            return;
        }
        if (preference == preferences.size()) {
            tiers.add(new WeightedDraw(seats));
            return;
        }
        Predicate<PickTracker.Seat> preferred =
                seat -> preferences.get(preference).test(seat.endpoint());
        rank(seats.stream().filter(preferred).toList(), preference + 1, tiers);
        rank(seats.stream().filter(preferred.negate()).toList(), preference + 1, tiers);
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
