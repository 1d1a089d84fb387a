package dev.muster.hub.server.internal.frontend;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.MemoryStore;
import java.time.Duration;

/**
 * Decides whether a foreign caller may be given a list. It has no grace, and believes whatever it is told, so it is better
 * refused than shown a list that may lack live endpoints. Thread-safe.
 */
public final class ReadGate {
    /** The reason of a refusal by a hub that may have lost its state. */
    public static final String RECOVERING = "recovering";

    private final TimedStore store;
    private final CallerSessions sessions;
    private final HubStore records;
    private final long recoveryNanos;
    private volatile boolean open;
    private volatile boolean recovered;
    private volatile boolean hadPredecessor;

    /** @param recovery how long providers need to register again with a hub that began empty */
    public ReadGate(HubStore records, TimedStore store, CallerSessions sessions, Duration recovery) {
        this.records = records;
        this.store = store;
        this.sessions = sessions;
        this.recoveryNanos = recovery.toNanos();
        // A durable store that begins empty is usually a new one. The memory store begins so at every restart.
        this.hadPredecessor = records instanceof MemoryStore;
    }

    void open() {
        // A log's time goes on through restarts. Any other store shows by its records that it has kept its state.
        recovered = !(records instanceof ReplicatedStore)
                && records.list().stream().anyMatch(entry -> !entry.record().isPinned());
        open = true;
    }

    void close() {
        open = false;
    }

    public boolean forgetsAtRestart() {
        return records instanceof MemoryStore;
    }

    /** A client has shown that it knew an earlier hub here, so even a list that is not empty may be short. */
    public void sawClientOfEarlierHub() {
        hadPredecessor = true;
    }

    /** Throws the refusal to answer, unless this hub has the cluster's state. */
    public void checkServing() {
        if (!open) {
            throw HubException.notReady("the hub is starting or stopping");
        }
        store.checkLive();
    }

    /** Throws the refusal to answer, unless a list may be shown. */
    public void check(boolean isEmpty) {
        checkServing();
        if (!recovered) {
            if (sessions.nanosSinceMemoryBegan() >= recoveryNanos) {
                recovered = true;
            } else if (isEmpty || hadPredecessor) {
                throw new HubException(
                                ErrorCode.UNAVAILABLE,
                                "the hub began with no state, and providers may have yet to register again (wait for warm_up_ms)")
                        .withReason(RECOVERING);
            }
        }
    }

    public boolean allows(boolean isEmpty) {
        try {
            check(isEmpty);
            return true;
        } catch (HubException refusal) {
            return false;
        }
    }
}
