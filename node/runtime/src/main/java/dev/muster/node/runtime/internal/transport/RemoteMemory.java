package dev.muster.node.runtime.internal.transport;

import dev.muster.node.spi.Transport;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;

/**
 * A transport that can also read a peer's memory, and let a peer read this node's. It never owns the memory, so its shutdown
 * frees none. No method blocks.
 */
public interface RemoteMemory extends Transport {
    /** How much the node may have registered at once. With 0 it uses chunks alone. */
    long maxRegisteredBytes();

    /** Whether a read from here fails, rather than have the owner's process send the bytes in the hardware's place. */
    boolean neverEmulates();

    /**
     * Whether one of this node and the peer can read the other's memory, such that the owner outlives a reader that dies.
     *
     * @param readerNeverEmulates what the one that would read says of itself
     */
    boolean allowsReads(byte[] entry, boolean readerNeverEmulates);

    /** Registers all of a direct buffer. A failure means that nothing was registered. */
    CompletableFuture<Registration> register(ByteBuffer memory);

    /** How many registrations are not known to have ended. Once the shutdown has returned, 0 proves that all have. */
    int registrations();

    /** Memory that must stay allocated until it is deregistered. */
    interface Registration {
        long address();

        /** What a peer needs to read it. */
        byte[] key();

        /** Fills the start of this memory from a peer's. Until the future completes, the memory may yet be written. */
        CompletableFuture<Boolean> read(byte[] entry, long address, byte[] key, int length);

        /** Only success shows that the memory may be freed. */
        CompletableFuture<Boolean> deregister();
    }
}
