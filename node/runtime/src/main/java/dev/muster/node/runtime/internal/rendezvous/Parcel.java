package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.DataHandle;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** One staged payload. Its {@link Staging} guards all that changes. */
public final class Parcel {
    private static final int REMEMBERED_LEASES = 1024;

    /** Completes when the bytes are let go of: true if the last reference was released, false if they were given up on. */
    final CompletableFuture<Boolean> freed = new CompletableFuture<>();

    final DataHandle handle;
    final Contents contents;
    final Deadline expiry;

    /** Whether a drain waits for it by itself. A request or a reply is waited for with its call. */
    final boolean standsAlone;

    final AtomicBoolean isCharged = new AtomicBoolean(true);

    long references = 1;

    /** The references whose holders have not had the bytes. */
    long unpulled = 1;

    final Set<Long> leases = new HashSet<>(2);
    boolean wasLeased;
    boolean isAwaited;

    /** A holder that kept the bytes for longer than its lease can still release its reference. */
    private final Deque<Long> lapsedLeases = new ArrayDeque<>(0);

    Parcel(DataHandle handle, byte[] data, Deadline expiry, boolean standsAlone) {
        this.handle = handle;
        this.contents = new Contents(data);
        this.expiry = expiry;
        this.standsAlone = standsAlone;
    }

    public DataHandle handle() {
        return handle;
    }

    public CompletableFuture<Boolean> whenFreed() {
        return freed;
    }

    void lapse(long lease) {
        leases.remove(lease);
        lapsedLeases.add(lease);
        if (lapsedLeases.size() > REMEMBERED_LEASES) {
            lapsedLeases.remove();
        }
    }

    boolean forgetLapsed(long lease) {
        return lapsedLeases.remove(lease);
    }
}
