package dev.muster.node.spi;

import dev.muster.discovery.Registrar;
import dev.muster.discovery.Registry;
import dev.muster.node.Messenger;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerId;
import java.util.Optional;

/**
 * A registry that knows a node as a peer, beyond the services it is in. A node uses these methods when the {@link Registry}
 * that it joins has them.
 */
public interface Membership {
    /** Registers the node, and keeps it registered until {@link #leave()}. It may add handlers of its own first. */
    void join(Messenger node);

    /** As {@link #join}, for a registry that may be away: it returns at once, and goes on trying until {@link #leave()}. */
    default void joinInBackground(Messenger node) {
        join(node);
    }

    /** Lists the node that joined in services, under endpoints whose id is its instance id. */
    Registrar memberships();

    /** Empty if there is no such peer. A registry that cannot be asked throws. */
    Optional<PeerInfo> findPeer(WorkerId worker);

    /** This client's name, which a withdrawal that waits for it gives as "name at host". Several clients may have one name. */
    default Optional<String> callerName() {
        return Optional.empty();
    }

    /** Whether a watch failed because too many services are watched, so that closing other watches makes room for it. */
    default boolean isWatchLimit(Throwable failure) {
        return false;
    }

    /** Ends the node's registration, waiting a few seconds at most. */
    void leave();
}
