package dev.muster.node.runtime;

import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Rules;
import java.time.Duration;

/** How long a node waits for its callers and its work before it closes. Immutable. */
public final class ShutdownPolicy {
    private final Duration budget;

    private ShutdownPolicy(Duration budget) {
        this.budget = budget;
    }

    /**
     * One budget for the withdrawal, the drain and the goodbyes. The withdrawal may take two fifths of it, and 10 s at most.
     * Closing the transports and unregistering come after it, and have bounds of their own.
     */
    public static ShutdownPolicy timeout(Duration budget) {
        return new ShutdownPolicy(Deadline.shorter(Rules.checkNotNegative("the timeout", budget), Deadline.FOREVER));
    }

    /** A timeout of 25 s, which fits the 30 s that supervisors commonly allow. */
    public static ShutdownPolicy standard() {
        return timeout(Duration.ofSeconds(25));
    }

    /** Waits for accepted work however long it takes. Waits for other processes stay bounded. */
    public static ShutdownPolicy waitForever() {
        return timeout(Deadline.FOREVER);
    }

    Duration budget() {
        return budget;
    }
}
