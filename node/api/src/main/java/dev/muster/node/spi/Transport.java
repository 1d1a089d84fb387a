package dev.muster.node.spi;

import java.io.IOException;
import java.util.function.Consumer;

/**
 * Carries frames between nodes, in order, over one-way connections. It only moves them: the node does the admitting, and
 * bounds what it hands over. One transport serves one node, and is thread-safe.
 */
public interface Transport {
    /** The key of this transport's entry in a worker address, such as {@code tcp}. */
    String key();

    /** Starts listening, and returns the entry by which peers reach this transport. */
    byte[] start(Receiver receiver) throws IOException;

    /** Whether a peer with this entry can be dialled from here. Dials nothing. */
    boolean canReach(byte[] entry);

    /** The largest frame that a Rust peer with this entry takes. A node stages a larger request, and fails a larger reply. */
    default int maxFrameBytes(byte[] entry) {
        return Frame.MAX_BYTES;
    }

    /**
     * Starts to dial, and returns at once with a connection that queues frames meanwhile.
     *
     * @param onClosed hears once, on another thread, why the connection has ended or could not be made
     */
    Connection connect(byte[] entry, Consumer<IOException> onClosed);

    /**
     * Writes what is queued, finishing any dial, for as long as the transport's grace allows. Then fails the rest, closes
     * every connection and stops listening. Returns when the address is free. Called once, even if the start failed.
     */
    void shutdown() throws InterruptedException;

    /** Takes what a transport reads, and gives the node's limits on that. It does not block. */
    @FunctionalInterface
    interface Receiver {
        void received(Frame frame, Source source);

        /** A larger frame is not delivered, and its connection is closed. */
        default int maxFrameBytes() {
            return Frame.MAX_BYTES;
        }

        /** The most connections to accept at once, for a transport that can tell. */
        default int maxConnections() {
            return Integer.MAX_VALUE;
        }

        /** The most bytes to hold that were read and not yet delivered, for a transport that can tell. */
        default long maxPartialFrameBytes() {
            return Long.MAX_VALUE;
        }
    }

    /** The connection that a frame came in on. Any thread may use it. */
    interface Source {
        /** Sends a {@link Frame.Type#SHUTTING_DOWN} frame back. */
        void refuse(Frame echo);

        /** Stops reading until each pause has had its {@link #resume()}. Frames already read still arrive. */
        void pause();

        void resume();

        /** False once its last frame has been delivered. */
        boolean isOpen();

        /** Ends the connection of a frozen peer, so that the shutdown does not wait for it. A transport that cannot does nothing. */
        default void close() {}
    }

    /** An outbound connection. */
    interface Connection {
        /** Queues a frame, and never blocks. On a connection that has ended it fails at once. */
        void send(Outgoing outgoing);

        /** Ends the connection now, and fails what is queued. */
        void close();

        /** Whether the dial has succeeded, and the peer has addresses beside the one that it reached. */
        default boolean hasOtherAddresses() {
            return false;
        }

        /** As {@link #close}, because the peer did not answer at this address. The next dial tries its others first. */
        default void closeUnanswered() {
            close();
        }
    }

    /** A frame on its way. The transport ends it with one call of {@link #written} or {@link #failed}. */
    interface Outgoing {
        Frame frame();

        /**
         * Asked just before the first byte may leave, and no sooner: a frame that was never claimed is known not to have
         * arrived. If this is false the frame was recalled, and the transport fails it.
         */
        boolean claim();

        /** The whole frame has left the process. */
        void written();

        void failed(IOException cause);
    }
}
