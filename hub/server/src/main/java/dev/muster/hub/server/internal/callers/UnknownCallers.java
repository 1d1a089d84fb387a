package dev.muster.hub.server.internal.callers;

import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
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

    boolean isEverywhere(long nowNanos) {
        return everywhere != null && nowNanos < everywhere.endsNanos;
    }

    /** Whether {@link #expire} would drop any. */
    boolean hasEnded(long nowNanos) {
        return Stream.concat(Stream.ofNullable(everywhere), byService.values().stream())
                .anyMatch(period -> nowNanos >= period.endsNanos);
    }

    void expire(long nowNanos) {
        byService.values().removeIf(period -> nowNanos >= period.endsNanos);
        if (everywhere != null && nowNanos >= everywhere.endsNanos) {
            everywhere = null;
        }
    }

    List<CallersImage.Doubt> save() {
        List<CallersImage.Doubt> doubts = new ArrayList<>();
        byService.forEach(
                (service, period) -> doubts.add(new CallersImage.Doubt(service, period.endsNanos, period.reason)));
        if (everywhere != null) {
            doubts.add(new CallersImage.Doubt(null, everywhere.endsNanos, everywhere.reason));
        }
        return doubts;
    }

    void restore(List<CallersImage.Doubt> doubts) {
        byService.clear();
        everywhere = null;
        for (CallersImage.Doubt doubt : doubts) {
            if (doubt.service() == null) {
                addEverywhere(doubt.endsNanos(), doubt.reason());
            } else {
                add(doubt.service(), doubt.endsNanos(), doubt.reason());
            }
        }
    }
}
