package dev.muster.discovery.internal.concurrent;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** Retry delays that double up to a cap, with jitter so that a fleet does not return all at once. Not thread-safe. */
public final class Backoff {
    private static final Duration FIRST = Duration.ofMillis(100);

    private Duration ceiling = FIRST;

    /** A random delay from a quarter of the current ceiling up to it. */
    public Duration next(Duration cap) {
        Duration limit = Deadline.shorter(ceiling, cap);
        ceiling = Deadline.longer(FIRST, limit.multipliedBy(2));
        return Duration.ofNanos(ThreadLocalRandom.current().nextLong(limit.toNanos() / 4, limit.toNanos() + 1));
    }

    public void reset() {
        ceiling = FIRST;
    }
}
