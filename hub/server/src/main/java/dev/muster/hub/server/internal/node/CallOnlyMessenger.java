package dev.muster.hub.server.internal.node;

import dev.muster.node.Dispatch;
import dev.muster.node.Handler;
import dev.muster.node.Messenger;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.Target;
import dev.muster.node.WorkerId;

/** The hub's node as an extension gets it where anyone could call a handler: it calls others, and serves nothing. */
record CallOnlyMessenger(Messenger node, String extension, String exposure) implements Messenger {
    @Override
    public <I, O> void handle(Operation<I, O> operation, Dispatch dispatch, Handler<I, O> handler) {
        throw new IllegalStateException(
                "anyone who can reach the hub's node could call the handler " + operation.name() + " of the extension "
                        + extension + ", as " + exposure + ", or accept that with --insecure (insecure)");
    }

    @Override
    public PeerInfo peerInfo() {
        return node.peerInfo();
    }

    @Override
    public Target peer(PeerInfo peer) {
        return node.peer(peer);
    }

    @Override
    public Target peer(WorkerId worker) {
        return node.peer(worker);
    }
}
