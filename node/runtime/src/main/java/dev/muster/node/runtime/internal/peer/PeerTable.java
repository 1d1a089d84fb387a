package dev.muster.node.runtime.internal.peer;

import dev.muster.discovery.MonotonicClock;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerId;
import dev.muster.node.runtime.internal.limits.Limit;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.runtime.internal.limits.SharedLimit;
import dev.muster.node.runtime.internal.transport.Transports;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The peers that this node knows. One that has had no connection for a while is dropped, and soon if only its greeting named it and memory is short. */
public final class PeerTable {
    /** What a peer and the connection for its replies take, beyond its address. */
    private static final int OVERHEAD_BYTES = 4096;

    private static final Duration IDLE_LIMIT = Duration.ofMinutes(10);
    private static final Duration CROWDED_IDLE_LIMIT = Duration.ofSeconds(2);

    private final LocalPeer self;
    private final Transports transports;
    private final PendingCalls calls;
    private final MonotonicClock clock;
    private final @Nullable Function<WorkerId, Optional<PeerInfo>> lookup;
    private final long maxQueuedBytes;
    private final Map<WorkerId, Peer> peers = new ConcurrentHashMap<>();

    /** Bounds the peers that have greeted this node. The application and the registry bound those that they name. */
    private final SharedLimit memory;

    /** What gives back the memory of each of those peers. */
    private final Map<WorkerId, Runnable> admitted = new ConcurrentHashMap<>();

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
        this.maxQueuedBytes = limits.get(Limit.QUEUED_BYTES);
        this.memory = new SharedLimit(limits.get(Limit.PEER_BYTES));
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

    /** Learns a peer from its greeting, unless there is no room. That is shared out by connection, since a greeting can name any id. */
    public boolean admit(PeerInfo info, Transport.Source source) {
        WorkerId worker = info.workerId();
        int addressBytes = info.address().toBytes().length;
        Peer peer = known(worker);
        // A Rust peer greets with less of an address than it registered.
        if (peer != null
                && (peer.isKnownAs(info) || (!admitted.containsKey(worker) && addressBytes <= peer.addressBytes()))) {
            peer.learn(info);
            return true;
        }
        Runnable giveBack = memory.tryTake(source, (long) OVERHEAD_BYTES + addressBytes);
        if (giveBack != null) {
            get(worker).learn(info);
            Optional.ofNullable(admitted.put(worker, giveBack)).ifPresent(Runnable::run);
        }
        return giveBack != null;
    }

    /** Learns a peer that the application names. If it has greeted before, it no longer counts against the limit. */
    public void learn(PeerInfo info) {
        get(info.workerId()).learn(info);
        Optional.ofNullable(admitted.remove(info.workerId())).ifPresent(Runnable::run);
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
        boolean crowded = memory.isHalfFull();
        peers.values()
                .removeIf(peer ->
                        peer.sweep(crowded && admitted.containsKey(peer.worker) ? CROWDED_IDLE_LIMIT : IDLE_LIMIT));
        admitted.forEach((worker, giveBack) -> {
            if (!peers.containsKey(worker) && admitted.remove(worker, giveBack)) {
                giveBack.run();
            }
        });
    }
}
