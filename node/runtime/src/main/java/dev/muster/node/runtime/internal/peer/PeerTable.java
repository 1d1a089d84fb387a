package dev.muster.node.runtime.internal.peer;

import dev.muster.discovery.MonotonicClock;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerId;
import dev.muster.node.runtime.internal.limits.Heap;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.runtime.internal.transport.Transports;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The peers that this node knows. One that has had no connection for a while is dropped, and soon if memory is short. */
public final class PeerTable {
    private static final long MAX_BYTES = Heap.fit(1 << 30, 8);
    private static final Duration IDLE_LIMIT = Duration.ofMinutes(10);
    private static final Duration CROWDED_IDLE_LIMIT = Duration.ofSeconds(2);

    private final LocalPeer self;
    private final Transports transports;
    private final PendingCalls calls;
    private final MonotonicClock clock;
    private final @Nullable Function<WorkerId, Optional<PeerInfo>> lookup;
    private final long maxQueuedBytes;
    private final Map<WorkerId, Peer> peers = new ConcurrentHashMap<>();

    /** Never much under what the peers take, and exact after each tidying. */
    private final AtomicLong bytes = new AtomicLong();

    /** The lookup was answered, and knows no such peer. */
    public static final class NotRegistered extends IOException {
        NotRegistered() {
            super("it is not registered");
        }

        public static boolean caused(@Nullable Throwable failure) {
            return failure != null && (failure instanceof NotRegistered || caused(failure.getCause()));
        }
    }

    public PeerTable(
            LocalPeer self,
            Transports transports,
            PendingCalls calls,
            MonotonicClock clock,
            @Nullable Function<WorkerId, Optional<PeerInfo>> lookup,
            Limits limits) {
        this.self = self;
        this.transports = transports;
        this.calls = calls;
        this.clock = clock;
        this.lookup = lookup;
        this.maxQueuedBytes = limits.queuedBytes();
    }

    public Peer get(WorkerId worker) {
        Peer peer = peers.get(worker);
        return peer != null
                ? peer
                : peers.computeIfAbsent(
                        worker, id -> new Peer(id, maxQueuedBytes, this, self, transports, calls, clock));
    }

    /** Null unless its address is known. Unlike {@link #get} this adds nothing, so it suits an id that anyone may have named. */
    @Nullable
    public Peer known(WorkerId worker) {
        Peer peer = peers.get(worker);
        return peer != null && peer.hasAddress() ? peer : null;
    }

    public boolean knows(WorkerId worker) {
        return known(worker) != null;
    }

    /** Adds a peer only if its address is found, which may block. */
    public Peer resolve(WorkerId worker) throws IOException {
        PeerInfo found = lookUp(worker);
        Peer peer = get(worker);
        peer.learn(found);
        return peer;
    }

    /** Asks the membership for a peer's address, which may block. Returns whether it is known now. */
    public boolean find(WorkerId worker) {
        try {
            resolve(worker);
            return true;
        } catch (IOException | RuntimeException e) {
            return false;
        }
    }

    public boolean hasRoomFor(PeerInfo info) {
        Peer peer = known(info.workerId());
        return bytes.get() < MAX_BYTES || (peer != null && peer.isKnownAs(info));
    }

    void grew(long more) {
        bytes.addAndGet(more);
    }

    public void learn(PeerInfo info) {
        get(info.workerId()).learn(info);
    }

    public void forget(WorkerId worker) {
        Peer peer = peers.remove(worker);
        if (peer != null) {
            peer.disconnect();
        }
    }

    public boolean isSelf(WorkerId worker) {
        return worker.equals(self.id.workerId());
    }

    public boolean canLookUp() {
        return lookup != null;
    }

    PeerInfo lookUp(WorkerId worker) throws IOException {
        if (isSelf(worker)) {
            return self.info();
        }
        if (lookup == null) {
            throw new IOException("its address is not known, and this node has joined no hub to ask");
        }
        return lookup.apply(worker).orElseThrow(NotRegistered::new);
    }

    public Collection<Peer> all() {
        return peers.values();
    }

    public void sweep() {
        Duration idleLimit = bytes.get() > MAX_BYTES / 2 ? CROWDED_IDLE_LIMIT : IDLE_LIMIT;
        peers.values().removeIf(peer -> peer.sweep(idleLimit));
        bytes.set(peers.values().stream().mapToLong(Peer::heldBytes).sum());
    }
}
