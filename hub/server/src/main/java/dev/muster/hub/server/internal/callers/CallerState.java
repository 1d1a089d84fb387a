package dev.muster.hub.server.internal.callers;

import dev.muster.hub.server.internal.catalog.ServiceKey;
import dev.muster.hub.server.internal.limits.Client;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What {@link Callers} knows of one caller. It outlives the caller's connections. */
final class CallerState {
    final UUID id;

    /** Whom its follows count against. */
    final Client client;

    final Set<ServiceKey> follows = new HashSet<>();

    /** The withdrawals that it has not let go of, oldest first. */
    final Set<PendingWithdrawal> open = new LinkedHashSet<>(0);

    String name = "";
    String protocol = Follower.SESSION;
    long lastSeq = -1;
    boolean connected;

    /** When it said that it is exiting, from when on the end of its connection is a goodbye. */
    @Nullable
    Long leavingSinceNanos;

    /** A withdrawal waited for it in vain, and it has sent nothing since. */
    boolean silent;

    /** While it is disconnected, and withdrawals still wait for it: when they stop. */
    @Nullable
    Long graceEndsNanos;

    /** When it was first given a notice since it last sent anything. */
    @Nullable
    Long unansweredSinceNanos;

    CallerState(UUID id, Client client) {
        this.client = client;
        this.id = id;
    }

    CallersImage.Remembered save(@Nullable Long forgetNanos) {
        return new CallersImage.Remembered(
                id, name, client, Set.copyOf(follows), lastSeq, silent, leavingSinceNanos, graceEndsNanos, forgetNanos);
    }

    /** All but its follows. */
    static CallerState restore(CallersImage.Remembered saved) {
        CallerState caller = new CallerState(saved.id(), saved.client());
        caller.name = saved.name();
        caller.lastSeq = saved.lastSeq();
        caller.connected = saved.forgetNanos() == null;
        caller.silent = saved.silent();
        caller.leavingSinceNanos = saved.leavingSinceNanos();
        caller.graceEndsNanos = saved.graceEndsNanos();
        return caller;
    }

    /** Whether a withdrawal that begins now would not wait for it. */
    boolean isAway() {
        return silent || (!connected && graceEndsNanos == null);
    }

    /** Whether it has said goodbye, unless it is back within its grace. */
    boolean mayHaveExited() {
        return leavingSinceNanos != null && !connected && !silent;
    }

    Follower.State state() {
        if (silent) {
            return Follower.State.SILENT;
        }
        return connected ? Follower.State.CONNECTED : isAway() ? Follower.State.AWAY : Follower.State.RECONNECTING;
    }

    Obstacle whyAway() {
        return silent ? Obstacle.SILENT : Obstacle.AWAY;
    }
}
