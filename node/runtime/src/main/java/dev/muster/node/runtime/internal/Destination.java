package dev.muster.node.runtime.internal;

import dev.muster.node.CallException;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerId;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where a {@link Caller}'s requests go. */
public interface Destination {
    /**
     * Sends a request, and gives its reply's payload. A failure is a {@link CallException}, thrown or in the future.
     *
     * @param mayWait whether this thread may block
     */
    CompletableFuture<byte[]> send(Envelope envelope, boolean mayWait);

    /** One peer. {@code info} is the address to use if the node has since dropped it. */
    static Destination peer(NodeCore node, WorkerId worker, @Nullable PeerInfo info) {
        return (envelope, mayWait) -> {
            Peer peer = node.peers().get(worker);
            if (info != null && !peer.hasAddress()) {
                peer.learn(info);
            }
            return node.send(peer, envelope, mayWait).result;
        };
    }
}
