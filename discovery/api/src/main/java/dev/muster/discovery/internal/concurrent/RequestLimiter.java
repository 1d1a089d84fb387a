package dev.muster.discovery.internal.concurrent;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.RegistryException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/** Bounds a client's requests in flight. The rest wait their turn, in order and for a limited time. */
public final class RequestLimiter {
    private final Semaphore permits;
    private final String refusal;

    /** {@code refusal} is the message of a request whose turn does not come in time. */
    public RequestLimiter(int maxInFlight, String refusal) {
        this.permits = new Semaphore(maxInFlight, true);
        this.refusal = refusal;
    }

    public <T> T pass(Duration longestWait, Supplier<T> requests) {
        try {
            if (!permits.tryAcquire(
                    Deadline.shorter(longestWait, Deadline.FOREVER).toNanos(), NANOSECONDS)) {
                throw new RegistryException(refusal);
            }
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        }
        try {
            return requests.get();
        } finally {
            permits.release();
        }
    }
}
