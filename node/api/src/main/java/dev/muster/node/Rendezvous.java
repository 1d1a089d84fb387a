package dev.muster.node;

import java.time.Duration;

/**
 * Bytes that one node holds and others pull when they want them. A payload starts with one reference, and is freed when the
 * last is released or its lifetime ends. Thread-safe. Failures are {@link RendezvousException}s.
 */
public interface Rendezvous {
    /** As {@link #stage(byte[], Duration)}, for ten minutes. */
    DataHandle stage(byte[] data);

    /** Holds the array, which must not change from now on. Fails at once if the node's {@code maxStagedBytes} has no room. */
    DataHandle stage(byte[] data, Duration lifetime);

    /** Pulls the bytes, and keeps the reference. */
    byte[] get(DataHandle data);

    /** Pulls the bytes, and releases one reference if that succeeds. */
    byte[] take(DataHandle data);

    /** The length in bytes. A draining owner refuses this. */
    long size(DataHandle data);

    /** Adds a reference, for one more reader. A draining owner refuses this. */
    void reference(DataHandle data);

    /** Gives up one reference without pulling. */
    void release(DataHandle data);

    /** What this node holds now, large requests and replies included. */
    long stagedBytes();
}
