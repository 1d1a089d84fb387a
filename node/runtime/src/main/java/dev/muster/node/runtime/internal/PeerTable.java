package dev.muster.node.runtime.internal;

import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerId;
import java.io.IOException;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The peers that this node knows. One that has had no connection for a while is dropped. */
public final class PeerTable {
    private static final int MAX_PEERS = 1_000_000;

    private final NodeCore node;
    private final @Nullable Function<WorkerId, Optional<PeerInfo>> lookup;
    private final Map<WorkerId, Peer> peers = new ConcurrentHashMap<>();

    PeerTable(NodeCore node, @Nullable Function<WorkerId, Optional<PeerInfo>> lookup) {
        this.node = node;
        this.lookup = lookup;
    }

    Peer get(WorkerId worker) {
        Peer peer = peers.get(worker);
        return peer != null ? peer : peers.computeIfAbsent(worker, id -> new Peer(node, id));
    }

    boolean knows(WorkerId worker) {
        Peer peer = peers.get(worker);
        return peer != null && peer.hasAddress();
    }

    /** Asks the membership for a peer's address, which may block. Returns whether it is known now. */
    boolean find(WorkerId worker) {
        try {
            learn(lookUp(worker));
            return true;
        } catch (IOException | RuntimeException e) {
            return false;
        }
    }

    boolean hasRoom() {
        return peers.size() < MAX_PEERS;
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

    PeerInfo lookUp(WorkerId worker) throws IOException {
        if (lookup == null) {
            throw new IOException("its address is not known, and this node has joined no hub to ask");
        }
        return lookup.apply(worker).orElseThrow(() -> new IOException("it is not registered"));
    }

    Collection<Peer> all() {
        return peers.values();
    }

    void tidy() {
        peers.values().removeIf(Peer::tidy);
    }
}
