package dev.muster.hub.server.internal;

import java.util.function.LongSupplier;

/**
 * Notices a crowd of registrants returning to a new hub. They queue behind each other, which is no fault of theirs, so
 * that time does not count against TTLs. Each returns once, so a rush ends. One thread uses this.
 */
final class Rush {
    private static final int RETURNS_PER_LOOK = 5;
    private static final int LOOKS_TO_CALM = 10;

    private final LongSupplier returns;
    private long seen;
    private int calmLooks = LOOKS_TO_CALM;

    Rush(LongSupplier returns) {
        this.returns = returns;
    }

    boolean look() {
        long now = returns.getAsLong();
        calmLooks = now - seen >= RETURNS_PER_LOOK ? 0 : Math.min(LOOKS_TO_CALM, calmLooks + 1);
        seen = now;
        return calmLooks < LOOKS_TO_CALM;
    }
}
