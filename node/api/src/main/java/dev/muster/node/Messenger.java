package dev.muster.node;

/** Serves handlers and calls peers. Thread-safe. */
public interface Messenger {
    /** What others need to call this one. */
    PeerInfo peerInfo();

    /** Serves an operation, each message on a virtual thread. */
    default <I, O> void handle(Operation<I, O> operation, Handler<I, O> handler) {
        handle(operation, Dispatch.virtualThread(), handler);
    }

    /**
     * Serves an operation from now on.
     *
     * @throws IllegalStateException if its name already has a handler
     */
    <I, O> void handle(Operation<I, O> operation, Dispatch dispatch, Handler<I, O> handler);

    /** A peer whose address is known. Nothing is sent until the first call. */
    Target peer(PeerInfo peer);

    /** A peer that has been in touch, or that the membership can find. */
    Target peer(WorkerId worker);

    /** As {@link #peer(WorkerId)}. */
    default Target peer(InstanceId instance) {
        return peer(instance.workerId());
    }
}
