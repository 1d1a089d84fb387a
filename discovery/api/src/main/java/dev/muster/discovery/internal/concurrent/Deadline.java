package dev.muster.discovery.internal.concurrent;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.MonotonicClock;
import java.time.Duration;
import java.util.concurrent.locks.Condition;
import java.util.function.BooleanSupplier;

/** A moment on a monotonic clock. */
public final class Deadline {
    public static final MonotonicClock SYSTEM_CLOCK = new SystemClock();

    /** Longer waits are cut to this, which keeps sums of nanoseconds from overflowing. */
    public static final Duration FOREVER = Duration.ofDays(36_500);

    private static final long CUSTOM_CLOCK_POLL_NANOS = MILLISECONDS.toNanos(5);

    private final MonotonicClock clock;
    private final long nanos;

    private static final class SystemClock implements MonotonicClock {
        @Override
        public long nanos() {
            return System.nanoTime();
        }
    }

    private Deadline(MonotonicClock clock, long nanos) {
        this.clock = clock;
        this.nanos = nanos;
    }

    public static Deadline after(Duration duration) {
        return after(duration, SYSTEM_CLOCK);
    }

    public static Deadline after(Duration duration, MonotonicClock clock) {
        return new Deadline(clock, clock.nanos() + shorter(duration, FOREVER).toNanos());
    }

    public static Duration shorter(Duration a, Duration b) {
        return a.compareTo(b) <= 0 ? a : b;
    }

    public static Duration longer(Duration a, Duration b) {
        return a.compareTo(b) >= 0 ? a : b;
    }

    public boolean hasPassed() {
        return nanos - clock.nanos() <= 0;
    }

    /** The time left, never negative. */
    public Duration remaining() {
        return Duration.ofNanos(Math.max(0, nanos - clock.nanos()));
    }

    /** How long to wait in real time before looking again, since a custom clock can jump. */
    public Duration nextLook() {
        long left = remaining().toNanos();
        return Duration.ofNanos(clock instanceof SystemClock ? left : Math.min(left, CUSTOM_CLOCK_POLL_NANOS));
    }

    /** Waits, with the condition's lock held, until {@code done} or this deadline. Returns whether it is done. */
    public boolean await(Condition changed, BooleanSupplier done) throws InterruptedException {
        while (!done.getAsBoolean()) {
            if (hasPassed()) {
                return false;
            }
            changed.awaitNanos(nextLook().toNanos());
        }
        return true;
    }
}
