package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.DataHandle;
import dev.muster.node.RendezvousException;
import dev.muster.node.runtime.internal.ByteBudget;
import dev.muster.node.runtime.internal.Wire;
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
    private static final int MAX_LEASES = 65_536;

    /** What the smallest payload counts as, which bounds their number. */
    private static final int LEAST_BYTES = 1024;

    private final Wire wire;
    private final long maxBytes;
    private final ByteBudget budget;
    private final Map<Long, Parcel> parcels = new HashMap<>();
    private final Map<Long, Lease> leases = new HashMap<>();
    private final Optional<Rdma> rdma;
    private long lastParcel;
    private long lastLease;
    private boolean closed;

    /** A lease's id is also its transfer's. */
    private static final class Lease {
        private final Parcel parcel;
        private Deadline expiry;
        private boolean reachedEnd;

        Lease(Parcel parcel, Deadline expiry) {
            this.parcel = parcel;
            this.expiry = expiry;
            this.reachedEnd = parcel.contents.length == 0;
        }
    }

    public Staging(Wire wire, long maxBytes, Optional<RemoteMemory> backend) {
        this.wire = wire;
        this.maxBytes = maxBytes;
        this.budget = new ByteBudget(maxBytes);
        this.rdma = backend.map(memory -> new Rdma(wire, this, memory));
    }

    /** Present if the node has a transport for it. */
    public Optional<Rdma> rdma() {
        return rdma;
    }

    private long cost(int length) {
        return Math.max(length, Math.min(LEAST_BYTES, maxBytes));
    }

    /** Waits for room until {@code patience} has passed. */
    Parcel stage(byte[] data, Deadline expiry, Deadline patience, boolean standsAlone) throws InterruptedException {
        if (data.length > maxBytes || !budget.take(cost(data.length), patience)) {
            throw new RendezvousException(
                    "there is no room to stage " + data.length + " bytes within this node's maxStagedBytes", null);
        }
        synchronized (this) {
            if (!closed) {
                Parcel parcel = new Parcel(new DataHandle(wire.self(), ++lastParcel), data, expiry, standsAlone);
                parcels.put(lastParcel, parcel);
                recount(parcel);
                return parcel;
            }
        }
        budget.release(cost(data.length));
        throw new RendezvousException("this node has shut down", null);
    }

    synchronized Parcel find(DataHandle handle) {
        Parcel parcel = parcels.get(handle.number());
        if (parcel == null || !parcel.handle.equals(handle)) {
            throw new RendezvousException("nothing is staged as " + handle + ": it was released, or has expired", null);
        }
        return parcel;
    }

    synchronized List<Parcel> parcels() {
        return List.copyOf(parcels.values());
    }

    synchronized long references(Parcel parcel) {
        return parcel.references;
    }

    synchronized void reference(DataHandle handle) {
        Parcel parcel = find(handle);
        parcel.references++;
        parcel.unpulled++;
        recount(parcel);
    }

    synchronized long lease(DataHandle handle) {
        Parcel parcel = find(handle);
        if (leases.size() >= MAX_LEASES) {
            throw new RendezvousException("the owner has " + MAX_LEASES + " transfers under way", null);
        }
        leases.put(++lastLease, new Lease(parcel, wire.after(LEASE_TIMEOUT)));
        parcel.leases.add(lastLease);
        parcel.wasLeased = true;
        recount(parcel);
        return lastLease;
    }

    /** Part of the payload, which nobody may change. Renews the lease. */
    ByteBuffer chunk(long leaseId, long index, int chunkBytes) {
        Contents contents = advance(leaseId, index, chunkBytes);
        int start = (int) (index * chunkBytes);
        return contents.read(start, Math.min(contents.length - start, chunkBytes));
    }

    private synchronized Contents advance(long leaseId, long index, int chunkBytes) {
        Lease lease = leases.get(leaseId);
        long start = index * chunkBytes;
        if (lease == null || start >= lease.parcel.contents.length) {
            throw new RendezvousException("transfer " + leaseId + " has ended, or has no chunk " + index, null);
        }
        int left = (int) (lease.parcel.contents.length - start);
        lease.reachedEnd |= left <= chunkBytes;
        lease.expiry = wire.after(LEASE_TIMEOUT);
        return lease.parcel.contents;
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
        boolean held = rdma.isPresent() && rdma.get().loans().renew(handle, leaseId);
        if (held) {
            countAsRead(leaseId);
        }
        return held;
    }

    synchronized void renew(DataHandle handle, long leaseId) {
        rdma.ifPresent(it -> it.loans().renew(handle, leaseId));
        Lease lease = leases.get(leaseId);
        if (lease != null && lease.parcel.handle.equals(handle)) {
            lease.expiry = wire.after(LEASE_TIMEOUT);
        }
    }

    /** Does nothing for a lease that this payload never had, or that was ended before. */
    void endLease(DataHandle handle, long leaseId, boolean release) {
        rdma.ifPresent(it -> it.loans().end(handle, leaseId));
        Parcel parcel;
        synchronized (this) {
            parcel = parcels.get(handle.number());
            if (parcel == null || !parcel.handle.equals(handle) || !removeLease(parcel, leaseId)) {
                return;
            }
            if (release && parcel.references > 0) {
                parcel.references--;
            }
            parcel.unpulled = Math.min(parcel.unpulled, parcel.references);
            recount(parcel);
            if (parcel.references > 0 || !parcel.leases.isEmpty()) {
                return;
            }
            remove(parcel);
        }
        letGo(parcel, true);
    }

    private boolean removeLease(Parcel parcel, long leaseId) {
        Lease lease = leases.get(leaseId);
        if (lease == null || !lease.parcel.equals(parcel)) {
            return parcel.forgetLapsed(leaseId);
        }
        leases.remove(leaseId);
        parcel.leases.remove(leaseId);
        if (lease.reachedEnd && parcel.unpulled > 0) {
            parcel.unpulled--;
        }
        return true;
    }

    /** Frees a payload whoever wants it. Returns whether nobody had begun to pull it. */
    public boolean discard(Parcel parcel) {
        boolean untouched;
        synchronized (this) {
            untouched = !parcel.wasLeased;
            remove(parcel);
        }
        letGo(parcel, false);
        return untouched;
    }

    private void remove(Parcel parcel) {
        if (parcels.remove(parcel.handle.number()) != null) {
            parcel.leases.forEach(leases::remove);
            parcel.leases.clear();
            parcel.unpulled = 0;
            recount(parcel);
        }
    }

    private void letGo(Parcel parcel, boolean released) {
        if (parcel.isCharged.getAndSet(false)) {
            parcel.contents.leaveRegion();
            budget.release(cost(parcel.contents.length));
            parcel.freed.complete(released);
        }
    }

    private void recount(Parcel parcel) {
        boolean awaited = parcel.standsAlone && (parcel.unpulled > 0 || !parcel.leases.isEmpty());
        if (awaited && !parcel.isAwaited) {
            wire.unfinished().tryEnter(true);
        } else if (parcel.isAwaited && !awaited) {
            wire.unfinished().exit();
        }
        parcel.isAwaited = awaited;
    }

    /** A transfer that is making progress outlasts its payload's lifetime. */
    public void sweep() {
        rdma.ifPresent(Rdma::expire);
        List<Parcel> over;
        synchronized (this) {
            leases.entrySet().removeIf(held -> {
                Lease lease = held.getValue();
                boolean lapsed = lease.expiry.hasPassed();
                if (lapsed) {
                    lease.parcel.lapse(held.getKey());
                    recount(lease.parcel);
                }
                return lapsed;
            });
            over = parcels.values().stream()
                    .filter(parcel -> parcel.leases.isEmpty() && (parcel.references == 0 || parcel.expiry.hasPassed()))
                    .toList();
            over.forEach(this::remove);
        }
        over.forEach(parcel -> letGo(parcel, false));
    }

    /** Frees everything. Returns how many payloads a drain would have waited for. */
    public int close() {
        List<Parcel> all;
        int unpulled;
        synchronized (this) {
            closed = true;
            all = parcels();
            unpulled = (int) all.stream().filter(parcel -> parcel.isAwaited).count();
            leases.clear();
        }
        all.forEach(this::discard);
        return unpulled;
    }

    long bytes() {
        return budget.used();
    }

    long maxBytes() {
        return maxBytes;
    }
}
