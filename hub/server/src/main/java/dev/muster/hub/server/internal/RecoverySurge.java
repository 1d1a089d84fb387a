package dev.muster.hub.server.internal;

import java.util.function.LongSupplier;

/**
 * Notices a surge of registrants that recover their entries on a new hub. They queue behind each other, which is no fault of
 * theirs, so that time does not count against TTLs. Each recovers once, so a surge ends. One thread uses this.
 */
final class RecoverySurge {
    private static final int RECOVERIES_PER_TICK = 5;
    private static final int CALM_TICKS = 10;

    private final LongSupplier recoveries;
    private long seen;
    private int calmTicks = CALM_TICKS;

    RecoverySurge(LongSupplier recoveries) {
        this.recoveries = recoveries;
    }

    /** Call once in each of the reaper's ticks. Returns whether a surge is under way. */
    boolean tick() {
        long now = recoveries.getAsLong();
        calmTicks = now - seen >= RECOVERIES_PER_TICK ? 0 : Math.min(CALM_TICKS, calmTicks + 1);
        seen = now;
        return calmTicks < CALM_TICKS;
    }
}
