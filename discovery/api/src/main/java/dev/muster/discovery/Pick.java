package dev.muster.discovery;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;

/** An endpoint chosen for one call. While it is open, the endpoint's withdrawal waits. Any thread may close it. */
public final class Pick implements AutoCloseable {
    private static final AtomicIntegerFieldUpdater<Pick> FLAGS =
            AtomicIntegerFieldUpdater.newUpdater(Pick.class, "flags");
    private static final int CLOSED = 1;
    private static final int FAILED = 2;

    private final PickTracker.Candidate candidate;
    private final int round;
    private volatile int flags;

    Pick(PickTracker.Candidate candidate) {
        this.candidate = candidate;
        this.round = candidate.usage().failures().round();
    }

    public Endpoint endpoint() {
        return candidate.endpoint();
    }

    /**
     * Says that the endpoint could not be reached, which sidelines it: the View's picks avoid it for a while. If it fails
     * again when that time is up, the next is twice as long, up to 16 times the first.
     */
    public void reportUnreachable() {
        set(FAILED);
        candidate.usage().failed(round, true);
    }

    /** Says that the endpoint was reached but failed the call, as with a 503. Five such picks in a row sideline it. */
    public void reportFailure() {
        if ((set(FAILED) & FAILED) == 0) {
            candidate.usage().failed(round, false);
        }
    }

    /** Says that the call has ended, and unless a failure was reported, that the endpoint works. Harmless when repeated. */
    @Override
    public void close() {
        int before = set(CLOSED);
        if (before == 0) {
            candidate.usage().failures().succeeded(round);
        }
        if ((before & CLOSED) == 0) {
            candidate.usage().close();
        }
    }

    /** Returns the flags as they were. */
    private int set(int flag) {
        return FLAGS.getAndAccumulate(this, flag, (flags, added) -> flags | added);
    }
}
