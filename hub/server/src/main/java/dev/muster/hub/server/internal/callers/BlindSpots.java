package dev.muster.hub.server.internal.callers;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The times during which a service may have a caller that the hub has no record of, each with its reason. */
final class BlindSpots {
    private static final int MAX_SERVICES = 4_096;

    private final Map<String, Spot> byService = new HashMap<>();
    private @Nullable Spot everywhere;

    private record Spot(long endsNanos, String reason) {
        static Spot longer(@Nullable Spot a, Spot b) {
            return a != null && a.endsNanos > b.endsNanos ? a : b;
        }
    }

    void addEverywhere(long endsNanos, String reason) {
        everywhere = Spot.longer(everywhere, new Spot(endsNanos, reason));
    }

    /** With no room to note the service, it covers them all. */
    void add(String service, long endsNanos, String reason) {
        if (byService.size() < MAX_SERVICES || byService.containsKey(service)) {
            byService.merge(service, new Spot(endsNanos, reason), Spot::longer);
        } else {
            addEverywhere(endsNanos, reason);
        }
    }

    Optional<String> reason(String service, long nowNanos) {
        return Optional.ofNullable(byService.get(service))
                .filter(spot -> nowNanos < spot.endsNanos)
                .or(() -> Optional.ofNullable(everywhere).filter(spot -> nowNanos < spot.endsNanos))
                .map(Spot::reason);
    }

    void expire(long nowNanos) {
        byService.values().removeIf(spot -> nowNanos >= spot.endsNanos);
    }
}
