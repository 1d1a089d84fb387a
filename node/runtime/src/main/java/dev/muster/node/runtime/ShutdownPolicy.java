package dev.muster.node.runtime;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.registry.Rules;
import java.time.Duration;

/** How long a node waits for its callers and its work before it closes. Immutable. */
public final class ShutdownPolicy {
    private final Duration budget;
    private final boolean awaitsStreams;

    private ShutdownPolicy(Duration budget, boolean awaitsStreams) {
        this.budget = budget;
        this.awaitsStreams = awaitsStreams;
    }

    /**
     * One budget for the withdrawal, the drain and the goodbyes. The withdrawal may take two fifths of it, and 10 s at most.
     * Closing the transports and unregistering come after it, and have bounds of their own.
     */
    public static ShutdownPolicy timeout(Duration budget) {
        return new ShutdownPolicy(
                Deadline.shorter(Rules.checkNotNegative("the timeout", budget), Deadline.FOREVER), true);
    }

    /** A timeout of 25 s. The manual, in deploying.md, says how long a supervisor should allow for the whole stop. */
    public static ShutdownPolicy standard() {
        return timeout(Duration.ofSeconds(25));
    }

    /** Waits for accepted requests however long they take, but not for streams, which may never end. Waits for other processes stay bounded. */
    public static ShutdownPolicy waitForever() {
        return timeout(Deadline.FOREVER).awaitingStreams(false);
    }

    /** Whether the drain also waits for open streams, and for staged payloads that have yet to be pulled. Under a timeout it does by default. */
    public ShutdownPolicy awaitingStreams(boolean await) {
        return new ShutdownPolicy(budget, await);
    }

    boolean awaitsStreams() {
        return awaitsStreams;
    }

    Duration budget() {
        return budget;
    }
}
