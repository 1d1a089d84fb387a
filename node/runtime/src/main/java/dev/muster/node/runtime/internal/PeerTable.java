package dev.muster.node.runtime.internal;

import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerId;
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

    private final NodeCore node;
    private final @Nullable Function<WorkerId, Optional<PeerInfo>> lookup;
    private final Map<WorkerId, Peer> peers = new ConcurrentHashMap<>();

    /** Never much under what the peers take, and exact after each tidying. */
    private final AtomicLong bytes = new AtomicLong();

    /** The lookup was answered, and knows no such peer. */
    static final class NotRegistered extends IOException {
        NotRegistered() {
            super("it is not registered");
        }

        static boolean caused(@Nullable Throwable failure) {
            return failure != null && (failure instanceof NotRegistered || caused(failure.getCause()));
        }
    }

    PeerTable(NodeCore node, @Nullable Function<WorkerId, Optional<PeerInfo>> lookup) {
        this.node = node;
        this.lookup = lookup;
    }

    Peer get(WorkerId worker) {
        Peer peer = peers.get(worker);
        return peer != null ? peer : peers.computeIfAbsent(worker, id -> new Peer(node, id));
    }

    /** Null unless its address is known. Unlike {@link #get} this adds nothing, so it suits an id that anyone may have named. */
    @Nullable
    Peer known(WorkerId worker) {
        Peer peer = peers.get(worker);
        return peer != null && peer.hasAddress() ? peer : null;
    }

    boolean knows(WorkerId worker) {
        return known(worker) != null;
    }

    /** Adds a peer only if its address is found, which may block. */
    Peer resolve(WorkerId worker) throws IOException {
        PeerInfo found = lookUp(worker);
        Peer peer = get(worker);
        peer.learn(found);
        return peer;
    }

    /** Asks the membership for a peer's address, which may block. Returns whether it is known now. */
    boolean find(WorkerId worker) {
        try {
            resolve(worker);
            return true;
        } catch (IOException | RuntimeException e) {
            return false;
        }
    }

    boolean hasRoomFor(PeerInfo info) {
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

    boolean canLookUp() {
        return lookup != null;
    }

    PeerInfo lookUp(WorkerId worker) throws IOException {
        if (worker.equals(node.self().workerId())) {
            return node.self();
        }
        if (lookup == null) {
            throw new IOException("its address is not known, and this node has joined no hub to ask");
        }
        return lookup.apply(worker).orElseThrow(NotRegistered::new);
    }

    Collection<Peer> all() {
        return peers.values();
    }

    void tidy() {
        Duration idleLimit = bytes.get() > MAX_BYTES / 2 ? CROWDED_IDLE_LIMIT : IDLE_LIMIT;
        peers.values().removeIf(peer -> peer.tidy(idleLimit));
        bytes.set(peers.values().stream().mapToLong(Peer::heldBytes).sum());
    }
}
