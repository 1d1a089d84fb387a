package dev.muster.discovery;

import dev.muster.discovery.internal.concurrent.Deadline;

/** A source of elapsed time. Muster reads a clock other than {@link #system()} every few milliseconds while it waits. */
@FunctionalInterface
public interface MonotonicClock {
    /** Nanoseconds since an arbitrary origin. Never falls. */
    long nanos();

    /** The clock behind {@link System#nanoTime()}. */
    static MonotonicClock system() {
        return Deadline.SYSTEM_CLOCK;
    }
}
