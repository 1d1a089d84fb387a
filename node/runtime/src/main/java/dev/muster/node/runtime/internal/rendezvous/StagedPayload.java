package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.DataHandle;
import dev.muster.node.runtime.internal.peer.LargeBodies;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** One staged payload. Its {@link Staging} guards all that changes. */
final class StagedPayload implements LargeBodies.Staged {
    private static final int REMEMBERED_LEASES = 1024;

    final CompletableFuture<Boolean> freed = new CompletableFuture<>();

    final DataHandle handle;
    final PayloadBytes contents;
    final Deadline expiry;

    /** Whether a drain waits until it is pulled. A request or a reply does not need this, since the drain waits for its call. */
    final boolean holdsDrain;

    final AtomicBoolean isCharged = new AtomicBoolean(true);

    long references = 1;

    /** The references whose holders have not had the bytes. */
    long unpulled = 1;

    final Set<Long> leases = new HashSet<>(2);
    boolean wasLeased;
    boolean isAwaited;

    private final Staging staging;

    /** A holder that kept the bytes for longer than its lease can still release its reference. */
    private final Deque<Long> lapsedLeases = new ArrayDeque<>(0);

    StagedPayload(Staging staging, DataHandle handle, byte[] data, Deadline expiry, boolean holdsDrain) {
        this.staging = staging;
        this.handle = handle;
        this.contents = new PayloadBytes(data);
        this.expiry = expiry;
        this.holdsDrain = holdsDrain;
    }

    @Override
    public DataHandle handle() {
        return handle;
    }

    @Override
    public CompletableFuture<Boolean> whenFreed() {
        return freed;
    }

    @Override
    public boolean discard() {
        return staging.discard(this);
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
