package dev.muster.hub.raft.internal.state;

import dev.muster.discovery.MonotonicClock;

/**
 * The time that the leader stamps on entries. It goes on from the latest stamp at the pace of the hub's own clock, so it needs
 * no agreement between machines, never runs ahead of real time, and stands still while every hub is down.
 */
public final class LogClock implements MonotonicClock {
    private final MonotonicClock source;
    private volatile long offset;

    public LogClock(MonotonicClock source) {
        this.source = source;
        this.offset = -source.nanos();
    }

    @Override
    public long nanos() {
        return source.nanos() + offset;
    }

    /** One thread at a time calls this. */
    void saw(long stamp) {
        long implied = stamp - source.nanos();
        if (implied > offset) {
            offset = implied;
        }
    }
}
