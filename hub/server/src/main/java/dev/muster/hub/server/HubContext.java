package dev.muster.hub.server;

import dev.muster.hub.protocol.HubException;
import dev.muster.node.InstanceId;
import dev.muster.node.Messenger;
import dev.muster.node.PeerInfo;
import java.util.Optional;
import java.util.UUID;

/**
 * What a hub offers one of its extensions. Thread-safe.
 *
 * <p>Only Muster implements this, so a later release may add methods.
 */
public interface HubContext {
    /** New at each start of the hub. */
    UUID hubId();

    /**
     * An extension that this one {@linkplain Extension#requires requires}.
     *
     * @throws IllegalArgumentException if none of those has this type
     */
    <E> E extension(Class<E> type);

    /**
     * Checks an owner's credential.
     *
     * @throws HubException with the code that a route should answer
     */
    Authorization authorize(InstanceId owner, UUID credential);

    /**
     * The hub's node, on which an extension serves handlers and calls registrants; empty if the hub runs none.
     *
     * <p>No token guards a handler. So if the node listens beyond loopback with neither {@code node_tls: required} nor
     * {@code insecure}, adding one throws {@link IllegalStateException}. In {@link Extension#attach} or {@link Extension#start},
     * that stops the hub from starting.
     */
    Optional<Messenger> messenger();

    /** Empty if no such instance is registered. Never blocks. */
    Optional<PeerInfo> findPeer(InstanceId instance);

    /** Runs background work on a virtual thread, which is interrupted and awaited when the hub stops. */
    void spawn(Runnable task);
}
