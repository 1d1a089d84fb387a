package dev.muster.node.runtime.internal.peer;

import dev.muster.node.CallException;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerId;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Where a target's requests go. */
public interface Destination {
    /**
     * Sends a request, and gives its reply's payload. A failure is a {@link CallException}, thrown or in the future.
     *
     * @param mayWait whether this thread may block
     */
    CompletableFuture<byte[]> send(Envelope envelope, boolean mayWait);

    /** One peer. {@code info} is the address to use if the node has since dropped it. */
    static Destination peer(PeerTable peers, WorkerId worker, @Nullable PeerInfo info) {
        return (envelope, mayWait) -> {
            Peer peer = peers.get(worker);
            if (info != null && !peer.hasAddress()) {
                peer.learn(info);
            }
            return peer.send(envelope, mayWait).result;
        };
    }
}
