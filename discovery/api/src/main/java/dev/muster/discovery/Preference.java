package dev.muster.discovery;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link Selection} prefers, with a memory of the endpoints on each side of it when that side was largest. Dead
 * endpoints leave the list, so only that memory tells a zone that has lost most of its servers from a small one. Thread-safe.
 */
final class Preference {
    /** A loss that has lasted this long is the new normal. */
    private static final Duration MEMORY = Duration.ofMinutes(10);

    private final Predicate<? super Endpoint> condition;
    private final MonotonicClock clock;
    private final Side matching = new Side();
    private final Side others = new Side();
    private @Nullable Deadline forgetAt;

    private static final class Side {
        List<Endpoint> now = List.of();
        List<Endpoint> largest = List.of();

        /** Returns whether it shrank. */
        boolean set(List<Endpoint> next) {
            boolean shrank = next.size() < now.size();
            now = next;
            largest = next.size() >= largest.size() ? next : largest;
            return shrank;
        }
    }

    Preference(Predicate<? super Endpoint> condition, MonotonicClock clock) {
        this.condition = condition;
        this.clock = clock;
    }

    boolean matches(Endpoint endpoint) {
        return condition.test(endpoint);
    }

    /**
     * Notes the list, which it reads under its lock so that an older one never follows a newer.
     *
     * @return when the losses so far will be forgotten; null if there are none
     */
    synchronized @Nullable Deadline observe(Supplier<List<PickTracker.Candidate>> candidates) {
        if (forgetAt != null && forgetAt.hasPassed()) {
            matching.largest = matching.now;
            others.largest = others.now;
            forgetAt = null;
        }
        Map<Boolean, List<Endpoint>> sides = candidates.get().stream()
                .map(PickTracker.Candidate::endpoint)
                .filter(endpoint -> endpoint.weight() > 0)
                .collect(Collectors.partitioningBy(this::matches));
        boolean matchingShrank = matching.set(sides.getOrDefault(true, List.of()));
        boolean othersShrank = others.set(sides.getOrDefault(false, List.of()));
        if (matchingShrank || othersShrank) {
            forgetAt = Deadline.after(MEMORY, clock);
        }
        return forgetAt;
    }

    /** The endpoints that matched, or that did not, when there were most of them. */
    synchronized List<Endpoint> largest(boolean matched) {
        return (matched ? matching : others).largest;
    }
}
