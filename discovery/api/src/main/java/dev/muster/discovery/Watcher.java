package dev.muster.discovery;

import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/**
 * One service, followed. Reconnecting is the implementation's job. One thread at a time calls {@link #next}; any thread
 * may call the rest, and none of those block.
 */
public interface Watcher extends AutoCloseable {
    /**
     * Returns the service as it stands on the first call and after an outage, and otherwise waits for a change. Changes
     * made between two calls arrive as one.
     *
     * @return empty if the timeout passed, or sooner if the watcher has just become {@linkplain #staleness stale}
     * @throws RegistryException if the watcher is closed or cannot go on
     */
    Optional<Update> next(Duration timeout) throws InterruptedException;

    /** Why the watcher was out of touch with its registry when {@link #next} last returned; empty if it was not. */
    default Optional<RegistryException> staleness() {
        return Optional.empty();
    }

    /**
     * Lets withdrawals finish: the caller has acted on {@code seen}, and of the endpoints missing from it still uses only
     * those with the ids in {@code stillInUse}. Call it after each update and whenever that set shrinks, or never.
     */
    default void release(Update seen, Set<String> stillInUse) {}

    /** Ends the watch and wakes a waiting {@link #next}. Harmless when repeated. */
    @Override
    void close();
}
