package dev.muster.hub.client.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Tasks;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;

/**
 * Bounds a client's lease requests in flight. Thousands of Holds that return together then share a few connections,
 * where each would otherwise open its own and give up on it before the hub had got round to it.
 */
final class Turnstile {
    private static final int MAX_IN_FLIGHT = 32;

    private final Semaphore permits = new Semaphore(MAX_IN_FLIGHT, true);

    <T> T pass(Duration longestWait, Supplier<T> requests) {
        try {
            if (!permits.tryAcquire(
                    Deadline.shorter(longestWait, Deadline.FOREVER).toNanos(), NANOSECONDS)) {
                throw new RegistryException(
                        "the hub has yet to answer " + MAX_IN_FLIGHT + " earlier requests of this client");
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
