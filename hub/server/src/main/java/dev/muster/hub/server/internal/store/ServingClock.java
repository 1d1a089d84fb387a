package dev.muster.hub.server.internal.store;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.MonotonicClock;

/**
 * The time during which the hub could take heartbeats, which is what TTLs are measured in. It runs only a little way past
 * the reaper's last tick, so a paused process adds almost nothing, and it stands still while the store is not live
 * or registrants are recovering their entries in a surge.
 */
public final class ServingClock implements MonotonicClock {
    private static final long MAX_SYSTEM_STEP_NANOS = MILLISECONDS.toNanos(250);

    private final MonotonicClock source;
    private final long maxStepNanos;
    private final long originNanos;
    private volatile Tick last;

    private record Tick(long sourceNanos, long servedNanos, long maxStepNanos) {
        long servedAt(long now) {
            return servedNanos + Math.min(now - sourceNanos, maxStepNanos);
        }
    }

    public ServingClock(MonotonicClock source) {
        this.source = source;
        this.maxStepNanos = source.equals(MonotonicClock.system()) ? MAX_SYSTEM_STEP_NANOS : Long.MAX_VALUE;
        this.originNanos = source.nanos();
        this.last = new Tick(originNanos, 0, maxStepNanos);
    }

    @Override
    public long nanos() {
        return last.servedAt(source.nanos());
    }

    /** All the time so far in which the hub was paused or its store was not live. */
    public long absentNanos() {
        Tick tick = last;
        long now = source.nanos();
        return now - originNanos - tick.servedAt(now);
    }

    /** One thread calls this. */
    public void tick(boolean serving) {
        long now = source.nanos();
        last = new Tick(now, last.servedAt(now), serving ? maxStepNanos : 0);
    }
}
