package dev.muster.discovery;

import java.util.concurrent.atomic.AtomicBoolean;

/** An endpoint chosen for one call. While it is open, the endpoint's withdrawal waits. Any thread may close it. */
public final class Pick implements AutoCloseable {
    private final PickTracker.Candidate candidate;
    private final AtomicBoolean closed = new AtomicBoolean();

    Pick(PickTracker.Candidate candidate) {
        this.candidate = candidate;
    }

    public Endpoint endpoint() {
        return candidate.endpoint();
    }

    /** Says that the endpoint could not be reached, so that the View's picks avoid it for a while. */
    public void reportUnreachable() {
        candidate.usage().sideline();
    }

    /** Says that the call has ended. Harmless when repeated. */
    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            candidate.usage().close();
        }
    }
}
