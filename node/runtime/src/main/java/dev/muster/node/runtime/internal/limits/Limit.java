package dev.muster.node.runtime.internal.limits;

import dev.muster.discovery.internal.net.OpenFiles;
import dev.muster.node.spi.Frame;

/**
 * A bound on what a node holds. Each default is a share of the node's memory, and the comments give what that share takes when it
 * is full, in 64ths. With one transport and 512 MiB they add up to 46, so a node at every limit at once has about a quarter of its
 * memory to spare.
 *
 * <p>That sum counts {@link #QUEUED_BYTES} and {@link #LANE_BYTES} once, though each peer has its own. It leaves out TLS handshakes,
 * the windows of the streams that the application opens, and the replies that are beyond the limit in flight or wait to be staged.
 */
public enum Limit {
    /** 2: a request being served takes 2 KiB beyond its bytes. */
    IN_FLIGHT(65_536, 64 << 10),
    /** 4, and 4 more for the requests of stream handlers. */
    IN_FLIGHT_BYTES(256 << 20, 16),
    /** 4: the sends that are kept beyond the limit of bytes in flight. */
    KEPT_SEND_BYTES(256 << 20, 16),
    /** 1: the small requests that are admitted beyond it because they pass a drain. */
    EXEMPT_BYTES(64 << 20, 64),
    /** 8 for what this node stages, and 8 for the requests that it pulls. */
    STAGED_BYTES(1 << 30, 8),
    /** 0.25: a lease on a staged payload takes 256 bytes. */
    LEASES(65_536, 64 << 10),
    /** 2, for the calls to one peer. */
    QUEUED_BYTES(32 << 20, 32),
    /** 2, for the 16 lanes of streams to one peer. */
    LANE_BYTES(1 << 20, 512),
    /** 2: a stream takes 4 KiB beyond its items. */
    STREAMS(65_536, 128 << 10),
    /** 0.75: a subscription to an event takes 384 bytes. */
    SUBSCRIPTIONS(1_000_000, 32 << 10),
    /** 2, for the peers that have greeted this node. */
    PEER_BYTES(1 << 30, 32),
    /** 2: a connection takes 2 KiB. Half of the open files are left for the connections that carry replies. */
    CONNECTIONS(Math.min(500_000, OpenFiles.limit() / 2), 64 << 10),
    /** 4 for each transport. It is two frames at least, which makes it 8 at 256 MiB, and 16 at 128 MiB or less. */
    PARTIAL_FRAME_BYTES(512 << 20, 16),
    /** A frame is counted by the limit of whatever holds it. */
    FRAME_BYTES(Frame.MAX_BYTES, 8);

    private final int most;
    private final int memoryBytesEach;

    Limit(int most, int memoryBytesEach) {
        this.most = most;
        this.memoryBytesEach = memoryBytesEach;
    }

    /** The default for a node that may use this much memory. */
    public long fitting(long memoryBytes) {
        return Math.clamp(memoryBytes / memoryBytesEach, 1, most);
    }
}
