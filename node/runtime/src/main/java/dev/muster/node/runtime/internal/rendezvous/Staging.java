package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.DataHandle;
import dev.muster.node.RendezvousException;
import dev.muster.node.runtime.internal.control.PeerLossDetector;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.limits.ByteBudget;
import dev.muster.node.runtime.internal.limits.Limit;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.runtime.internal.limits.SharedLimit;
import dev.muster.node.runtime.internal.transport.RemoteMemory;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The payloads that this node holds, and the leases on them. Waiters are woken outside the lock. */
public final class Staging {
    /** Under half of the smallest region of a G1 heap, so that a chunk is no special allocation. */
    static final int CHUNK_BYTES = 256 * 1024;

    static final Duration LEASE_TIMEOUT = Duration.ofSeconds(30);

    /** What the smallest payload counts as, which bounds their number. */
    private static final int LEAST_BYTES = 1024;

    private final SystemMessenger messenger;
    private final long maxLeases;
    private final ByteBudget budget;
    private final Map<Long, StagedPayload> payloads = new HashMap<>();
    private final Map<Long, Lease> leases = new HashMap<>();
    private final Optional<Rdma> rdma;
    private long lastNumber;
    private long lastLease;
    private boolean closed;

    /** A lease's id is also its transfer's. */
    private static final class Lease {
        private final StagedPayload payload;
        private Deadline expiry;
        private boolean reachedEnd;

        Lease(StagedPayload payload, Deadline expiry) {
            this.payload = payload;
            this.expiry = expiry;
            this.reachedEnd = payload.contents.length == 0;
        }
    }

    public Staging(
            SystemMessenger messenger, PeerLossDetector lossDetector, Limits limits, Optional<RemoteMemory> backend) {
        this.messenger = messenger;
        this.maxLeases = limits.get(Limit.LEASES);
        this.budget = new ByteBudget(limits.get(Limit.STAGED_BYTES));
        this.rdma = backend.map(memory -> new Rdma(messenger, lossDetector, this, memory));
    }

    /** Present if the node has a transport for it. */
    public Optional<Rdma> rdma() {
        return rdma;
    }

    private long cost(int length) {
        return Math.max(length, Math.min(LEAST_BYTES, maxBytes()));
    }

    /** Waits for room until {@code patience} has passed. */
    StagedPayload stage(byte[] data, Deadline expiry, Deadline patience, boolean holdsDrain)
            throws InterruptedException {
        if (data.length > maxBytes() || !budget.take(cost(data.length), patience)) {
            throw new RendezvousException(
                    "there is no room to stage " + data.length + " bytes within this node's maxStagedBytes", null);
        }
        synchronized (this) {
            if (!closed) {
                StagedPayload payload = new StagedPayload(
                        this, new DataHandle(messenger.self(), ++lastNumber), data, expiry, holdsDrain);
                payloads.put(lastNumber, payload);
                recount(payload);
                return payload;
            }
        }
        budget.release(cost(data.length));
        throw new RendezvousException("this node has shut down", null);
    }

    synchronized StagedPayload find(DataHandle handle) {
        StagedPayload payload = payloads.get(handle.number());
        if (payload == null || !payload.handle.equals(handle)) {
            throw new RendezvousException("nothing is staged as " + handle + ": it was released, or has expired", null);
        }
        return payload;
    }

    synchronized List<StagedPayload> payloads() {
        return List.copyOf(payloads.values());
    }

    synchronized long references(StagedPayload payload) {
        return payload.references;
    }

    synchronized void reference(DataHandle handle) {
        StagedPayload payload = find(handle);
        payload.references++;
        payload.unpulled++;
        recount(payload);
    }

    synchronized long lease(DataHandle handle) {
        StagedPayload payload = find(handle);
        // The last leases are kept for the payloads that have none.
        if (leases.size() >= (payload.leases.isEmpty() ? maxLeases : SharedLimit.commonPart(maxLeases))) {
            throw new RendezvousException("the owner has " + leases.size() + " transfers under way", null);
        }
        leases.put(++lastLease, new Lease(payload, messenger.deadlineAfter(LEASE_TIMEOUT)));
        payload.leases.add(lastLease);
        payload.wasLeased = true;
        recount(payload);
        return lastLease;
    }

    /** Part of the payload, which nobody may change. Renews the lease. */
    ByteBuffer chunk(long leaseId, long index, int chunkBytes) {
        PayloadBytes contents = advance(leaseId, index, chunkBytes);
        int start = (int) (index * chunkBytes);
        return contents.read(start, Math.min(contents.length - start, chunkBytes));
    }

    private synchronized PayloadBytes advance(long leaseId, long index, int chunkBytes) {
        Lease lease = leases.get(leaseId);
        long start = index * chunkBytes;
        if (lease == null || start >= lease.payload.contents.length) {
            throw new RendezvousException("transfer " + leaseId + " has ended, or has no chunk " + index, null);
        }
        int left = (int) (lease.payload.contents.length - start);
        lease.reachedEnd |= left <= chunkBytes;
        lease.expiry = messenger.deadlineAfter(LEASE_TIMEOUT);
        return lease.payload.contents;
    }

    /** For a lease whose holder reads by RDMA, and so asks for no last chunk. */
    synchronized void countAsRead(long leaseId) {
        Lease lease = leases.get(leaseId);
        if (lease != null) {
            lease.reachedEnd = true;
        }
    }

    /** Returns whether the memory lent under a lease has been the payload's until now. */
    boolean confirm(DataHandle handle, long leaseId) {
        boolean held = rdma.isPresent() && rdma.get().rdmaLeases().renew(handle, leaseId);
        if (held) {
            countAsRead(leaseId);
        }
        return held;
    }

    synchronized void renew(DataHandle handle, long leaseId) {
        rdma.ifPresent(it -> it.rdmaLeases().renew(handle, leaseId));
        Lease lease = leases.get(leaseId);
        if (lease != null && lease.payload.handle.equals(handle)) {
            lease.expiry = messenger.deadlineAfter(LEASE_TIMEOUT);
        }
    }

    /** Does nothing for a lease that this payload never had, or that was ended before. */
    void endLease(DataHandle handle, long leaseId, boolean release) {
        rdma.ifPresent(it -> it.rdmaLeases().end(handle, leaseId));
        StagedPayload payload;
        synchronized (this) {
            payload = payloads.get(handle.number());
            if (payload == null || !payload.handle.equals(handle) || !removeLease(payload, leaseId)) {
                return;
            }
            if (release && payload.references > 0) {
                payload.references--;
            }
            payload.unpulled = Math.min(payload.unpulled, payload.references);
            recount(payload);
            if (payload.references > 0 || !payload.leases.isEmpty()) {
                return;
            }
            remove(payload);
        }
        free(payload, true);
    }

    private boolean removeLease(StagedPayload payload, long leaseId) {
        Lease lease = leases.get(leaseId);
        if (lease == null || !lease.payload.equals(payload)) {
            return payload.forgetLapsed(leaseId);
        }
        leases.remove(leaseId);
        payload.leases.remove(leaseId);
        if (lease.reachedEnd && payload.unpulled > 0) {
            payload.unpulled--;
        }
        return true;
    }

    boolean discard(StagedPayload payload) {
        boolean untouched;
        synchronized (this) {
            untouched = !payload.wasLeased;
            remove(payload);
        }
        free(payload, false);
        return untouched;
    }

    private void remove(StagedPayload payload) {
        if (payloads.remove(payload.handle.number()) != null) {
            payload.leases.forEach(leases::remove);
            payload.leases.clear();
            payload.unpulled = 0;
            recount(payload);
        }
    }

    private void free(StagedPayload payload, boolean released) {
        if (payload.isCharged.getAndSet(false)) {
            payload.contents.leaveRegion();
            budget.release(cost(payload.contents.length));
            payload.freed.complete(released);
        }
    }

    private void recount(StagedPayload payload) {
        boolean awaited = payload.holdsDrain && (payload.unpulled > 0 || !payload.leases.isEmpty());
        if (awaited && !payload.isAwaited) {
            messenger.holdDrain();
        } else if (payload.isAwaited && !awaited) {
            messenger.releaseDrain();
        }
        payload.isAwaited = awaited;
    }

    /** A transfer that is making progress outlasts its payload's lifetime. */
    public void sweep() {
        rdma.ifPresent(Rdma::expire);
        List<StagedPayload> over;
        synchronized (this) {
            leases.entrySet().removeIf(held -> {
                Lease lease = held.getValue();
                boolean lapsed = lease.expiry.hasPassed();
                if (lapsed) {
                    lease.payload.lapse(held.getKey());
                    recount(lease.payload);
                }
                return lapsed;
            });
            over = payloads.values().stream()
                    .filter(payload ->
                            payload.leases.isEmpty() && (payload.references == 0 || payload.expiry.hasPassed()))
                    .toList();
            over.forEach(this::remove);
        }
        over.forEach(payload -> free(payload, false));
    }

    /** Frees everything. Returns how many payloads a drain would have waited for. */
    public int close() {
        List<StagedPayload> all;
        int unpulled;
        synchronized (this) {
            closed = true;
            all = payloads();
            unpulled = (int) all.stream().filter(payload -> payload.isAwaited).count();
            leases.clear();
        }
        all.forEach(this::discard);
        return unpulled;
    }

    long bytes() {
        return budget.used();
    }

    long maxBytes() {
        return budget.limit();
    }
}
