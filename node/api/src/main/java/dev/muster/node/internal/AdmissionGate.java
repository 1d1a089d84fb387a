package dev.muster.node.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Admits or refuses each request, and counts those in flight. The count and the phase share one word, so a drain cannot miss
 * a request that has passed the check. Every method is atomic.
 */
public final class AdmissionGate {
    private static final int DRAINING = 1 << 29;
    private static final int CLOSED = 1 << 30;
    private static final int COUNT = DRAINING - 1;

    private final AtomicInteger state = new AtomicInteger();
    private final AtomicReference<@Nullable CompletableFuture<Boolean>> waiter = new AtomicReference<>();

    /** Counts a request in, unless the gate refuses it. An {@code exempt} one passes a drain, but not the close. */
    public boolean tryEnter(boolean exempt) {
        int refusing = exempt ? CLOSED : CLOSED | DRAINING;
        return (state.getAndUpdate(now -> (now & refusing) == 0 ? now + 1 : now) & refusing) == 0;
    }

    public void exit() {
        if ((state.decrementAndGet() & COUNT) == 0) {
            wake();
        }
    }

    /** Returns the requests in flight at that moment. */
    public int beginDrain() {
        return state.getAndUpdate(now -> now | DRAINING) & COUNT;
    }

    /** Returns the requests in flight at that moment. */
    public int close() {
        return state.getAndUpdate(now -> now | DRAINING | CLOSED) & COUNT;
    }

    public int inFlight() {
        return state.get() & COUNT;
    }

    /** This is for reports. Only {@link #tryEnter} may decide on a request. */
    public boolean isDraining() {
        return (state.get() & DRAINING) != 0;
    }

    public boolean isClosed() {
        return (state.get() & CLOSED) != 0;
    }

    /**
     * Completes at the first moment with nothing in flight, even if an exempt request comes in right after. It supports one
     * waiter, which calls it after the drain has begun.
     */
    public CompletableFuture<Boolean> whenIdle() {
        CompletableFuture<Boolean> idle = new CompletableFuture<>();
        waiter.set(idle);
        if (inFlight() == 0) {
            idle.complete(true);
        }
        return idle;
    }

    private void wake() {
        CompletableFuture<Boolean> idle = waiter.get();
        // The exit that got here may be from before the drain began, with others admitted since.
        if (idle != null && inFlight() == 0) {
            idle.complete(true);
        }
    }
}
