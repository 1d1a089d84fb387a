package dev.muster.discovery;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Raises a {@link Hold}'s weight in ten equal steps, from the moment that it is first listed. Thread-safe. */
final class WarmUp {
    private static final int STEPS = 10;

    private final Duration length;
    private final Duration elapsed;
    private final MonotonicClock clock;
    private volatile @Nullable Deadline end;

    WarmUp(Duration length, Duration elapsed, MonotonicClock clock) {
        this.length = length;
        this.elapsed = Deadline.shorter(elapsed, this.length);
        this.clock = clock;
    }

    /** Only the first call counts, so that registering again does not restart the ramp. */
    synchronized void begin() {
        if (end == null) {
            end = Deadline.after(length.minus(elapsed), clock);
        }
    }

    /** From 1 at the start, and 10 once the whole time has passed. */
    int step() {
        Deadline known = end;
        long left = (known == null ? length.minus(elapsed) : known.remaining()).toNanos();
        return left == 0 ? STEPS : 1 + (int) ((length.toNanos() - left) * (STEPS - 1) / length.toNanos());
    }

    /** The endpoint as it is to be listed at a step. A weight above 0 stays above 0. */
    static Endpoint at(int step, Endpoint endpoint) {
        return endpoint.withWeight((endpoint.weight() * step + STEPS - 1) / STEPS);
    }

    /** How long until {@link #step} may be past {@code shown}. */
    Duration nextLook(int shown) {
        Deadline known = end;
        if (known == null || shown == STEPS) {
            return Deadline.FOREVER;
        }
        Duration afterNextStep = length.multipliedBy(STEPS - 1L - shown).dividedBy(STEPS - 1);
        return Deadline.after(known.remaining().minus(afterNextStep), clock).nextLook();
    }
}
