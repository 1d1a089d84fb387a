package dev.muster.hub.server.internal.callers;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Puts the events about callers in order, and has every hub {@linkplain CallerSessions#apply apply} them. */
public interface CallerLog {
    /** The time that an event would be given now. */
    long nanos();

    /** Whether this hub is the one that acts when time runs out. */
    boolean leads();

    /** Adds an event, however long that takes, and does not block. The result completes once this hub has applied it. */
    CompletableFuture<?> post(CallerEvent event);

    /**
     * Adds an event, and returns what applying it gave on this hub.
     *
     * @throws HubException if it is not known to have applied within a bounded wait
     */
    @Nullable
    Object call(CallerEvent event);
}
