package dev.muster.node.runtime.internal;

import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Holds one {@link Line} to a peer, and dials another when that one is lost. */
final class LineSlot {
    private volatile @Nullable Line line;

    /** The open line, or a new one. The peer's address must be known. */
    Line openTo(Peer peer) throws IOException {
        Line current = line;
        return current != null && current.isOpen() ? current : redial(peer);
    }

    private synchronized Line redial(Peer peer) throws IOException {
        Line current = line;
        if (current == null || !current.isOpen()) {
            current = peer.dial();
            line = current;
        }
        return current;
    }

    @Nullable
    Line current() {
        return line;
    }

    boolean isOpen() {
        Line current = line;
        return current != null && current.isOpen();
    }

    /** Empties the slot. The caller closes the line, outside any lock. */
    synchronized Optional<Line> take() {
        Optional<Line> taken = Optional.ofNullable(line);
        line = null;
        return taken;
    }
}
