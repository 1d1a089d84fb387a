package dev.muster.node.runtime.internal.peer;

import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Holds one {@link PeerConnection} to a peer, and dials another when that one is lost. */
final class ConnectionHolder {
    private volatile @Nullable PeerConnection connection;

    /** The open connection, or a new one. The peer's address must be known. */
    PeerConnection openTo(Peer peer) throws IOException {
        PeerConnection current = connection;
        return current != null && current.isOpen() ? current : redial(peer);
    }

    private synchronized PeerConnection redial(Peer peer) throws IOException {
        PeerConnection current = connection;
        if (current == null || !current.isOpen()) {
            current = peer.dial();
            connection = current;
        }
        return current;
    }

    @Nullable
    PeerConnection current() {
        return connection;
    }

    boolean isOpen() {
        PeerConnection current = connection;
        return current != null && current.isOpen();
    }

    /** Empties this holder. The caller closes the connection, outside any lock. */
    synchronized Optional<PeerConnection> take() {
        Optional<PeerConnection> taken = Optional.ofNullable(connection);
        connection = null;
        return taken;
    }
}
