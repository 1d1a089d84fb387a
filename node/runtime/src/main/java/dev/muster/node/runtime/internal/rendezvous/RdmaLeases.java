package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.DataHandle;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The regions that peers may be reading, by lease. Such a read is not seen here, so its lease outlasts a payload that is
 * discarded under it: only its reader ends it, or its time, or the end of the transport.
 */
final class RdmaLeases {
    private final SystemMessenger messenger;
    private final Map<Long, Lent> leases = new ConcurrentHashMap<>();
    private volatile boolean closed;

    private record Lent(DataHandle handle, Region region, Deadline expiry, CompletableFuture<Boolean> ended) {}

    RdmaLeases(SystemMessenger messenger) {
        this.messenger = messenger;
    }

    /** Takes over the caller's use of the region. The future completes when the lease ends. */
    CompletableFuture<Boolean> begin(DataHandle handle, long lease, Region region) {
        CompletableFuture<Boolean> ended = new CompletableFuture<>();
        leases.put(lease, new Lent(handle, region, messenger.deadlineAfter(Staging.LEASE_TIMEOUT), ended));
        if (closed) {
            end(handle, lease);
        }
        return ended;
    }

    /** Returns whether the lease has held until now. */
    boolean renew(DataHandle handle, long lease) {
        Lent lent = leases.computeIfPresent(
                lease,
                (id, held) -> held.handle.equals(handle)
                        ? new Lent(handle, held.region, messenger.deadlineAfter(Staging.LEASE_TIMEOUT), held.ended)
                        : held);
        return lent != null && lent.handle.equals(handle);
    }

    void end(DataHandle handle, long lease) {
        Lent lent = leases.get(lease);
        if (lent != null && lent.handle.equals(handle)) {
            close(leases.remove(lease));
        }
    }

    void endLapsed() {
        leases.forEach((lease, lent) -> {
            if (lent.expiry.hasPassed() && leases.remove(lease, lent)) {
                close(lent);
            }
        });
    }

    /** Also ends the leases that begin from now on. */
    void endAll() {
        closed = true;
        leases.keySet().forEach(lease -> close(leases.remove(lease)));
    }

    private static void close(@Nullable Lent lent) {
        if (lent != null) {
            lent.region.close();
            lent.ended.complete(true);
        }
    }
}
