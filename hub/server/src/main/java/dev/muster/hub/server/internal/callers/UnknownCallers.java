package dev.muster.hub.server.internal.callers;

import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The times during which a service may have a caller that the hub has no record of, each with its reason. */
final class UnknownCallers {
    private static final int MAX_SERVICES = 4_096;

    private final Map<ServiceKey, Period> byService = new HashMap<>();
    private @Nullable Period everywhere;

    private record Period(long endsNanos, String reason) {
        static Period longer(@Nullable Period a, Period b) {
            return a != null && a.endsNanos > b.endsNanos ? a : b;
        }
    }

    void addEverywhere(long endsNanos, String reason) {
        everywhere = Period.longer(everywhere, new Period(endsNanos, reason));
    }

    /** With no room to note the service, it covers them all. */
    void add(ServiceKey service, long endsNanos, String reason) {
        if (byService.size() < MAX_SERVICES || byService.containsKey(service)) {
            byService.merge(service, new Period(endsNanos, reason), Period::longer);
        } else {
            addEverywhere(endsNanos, reason);
        }
    }

    Optional<String> reason(ServiceKey service, long nowNanos) {
        return Optional.ofNullable(byService.get(service))
                .filter(period -> nowNanos < period.endsNanos)
                .or(() -> Optional.ofNullable(everywhere).filter(period -> nowNanos < period.endsNanos))
                .map(Period::reason);
    }

    void expire(long nowNanos) {
        byService.values().removeIf(period -> nowNanos >= period.endsNanos);
    }
}
