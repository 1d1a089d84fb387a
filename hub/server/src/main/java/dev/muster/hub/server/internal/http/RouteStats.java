package dev.muster.hub.server.internal.http;

import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Stream;

/** Counts one route's answers, and times those that left the event loop. */
public final class RouteStats {
    private final LongAdder[] byHundreds =
            Stream.generate(LongAdder::new).limit(6).toArray(LongAdder[]::new);
    private final LongAdder handled = new LongAdder();
    private final LongAdder handlingNanos = new LongAdder();

    void answered(int status) {
        byHundreds[Math.clamp(status / 100, 2, 5)].increment();
    }

    void handledIn(long nanos) {
        handled.increment();
        handlingNanos.add(nanos);
    }

    /** The answers whose status begins with this digit. */
    public long count(int hundreds) {
        return byHundreds[hundreds].sum();
    }

    public long handled() {
        return handled.sum();
    }

    public long handlingNanos() {
        return handlingNanos.sum();
    }
}
