package dev.muster.node.runtime.internal.transport;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.node.runtime.internal.limits.SharedLimit;
import dev.muster.node.spi.Transport;
import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.RejectedExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Bounds the connections that a listener has accepted, and the bytes read from them and not yet delivered. Room is made by
 * closing whichever has kept the node waiting longest, so that idle and slow connections cannot shut out those that work.
 */
public final class ConnectionLimiter {
    private static final Logger LOG = LoggerFactory.getLogger(ConnectionLimiter.class);
    private static final LogThrottle CLOSES = new LogThrottle();
    private static final int MAX_HANDSHAKES = 16_384;

    /** A handshake takes about 32 KiB, so only one in this many of {@code maxConnections} may be in one. */
    private static final int CONNECTIONS_PER_HANDSHAKE = 8;

    /** Fewer bytes than this are not counted, since any connection costs as much. */
    private static final int LEAST_COUNTED_BYTES = 1024;

    private static final int MAX_PROBLEMS = 1024;
    private static final int PROBLEM_CHARS = 64;

    private final SharedLimit places;
    private final int maxSilent;
    private final long maxPartialBytes;

    /** Those that have yet to bring a whole frame, the oldest first. */
    private final SequencedSet<Accepted> silent = new LinkedHashSet<>();

    /** Those that hold bytes, the one that has gone longest without a whole frame first. */
    private final SequencedSet<Accepted> midFrame = new LinkedHashSet<>();

    /** The hosts that have sent something other than frames, each with what was wrong. The latest is last. */
    private final SequencedSet<String> problems = new LinkedHashSet<>();

    private long partialBytes;

    /** One accepted connection. Its methods are for its own loop. */
    public final class Accepted {
        private final Channel channel;
        private final String host;
        private boolean spoke;
        private boolean holding;
        private Runnable discard = () -> {};

        // Guarded by the limiter.
        private long heldBytes;
        private @Nullable Runnable giveBackPlace;
        private boolean inReserve;
        private boolean evicted;

        private Accepted(Channel channel, String host) {
            this.channel = channel;
            this.host = host;
        }

        /** Sets what frees the connection's bytes at an eviction. A paused connection would keep them past its close. */
        public void whenEvicted(Runnable discard) {
            this.discard = discard;
        }

        /** Reports a read: whether it completed a frame, and the memory of what has yet to be delivered. */
        public void read(boolean completedFrame, long unfinishedBytes) {
            boolean holds = unfinishedBytes >= LEAST_COUNTED_BYTES;
            if (holds || holding || (completedFrame && !spoke)) {
                spoke |= completedFrame;
                holding = holds;
                update(this, completedFrame, holds ? unfinishedBytes : 0);
            }
        }

        /**
         * Whether the log should hear why this connection is closed. A health probe fails in the same way every few seconds,
         * and never brings a frame, so only its first failure is logged.
         */
        public boolean isNewProblem(String problem) {
            return spoke || remember(host + " " + problem.substring(0, Math.min(problem.length(), PROBLEM_CHARS)));
        }

        public void close() {
            var unused = channel.close();
        }
    }

    /** @param handshakes whether connections begin with a TLS handshake, which holds far more memory than a plain socket */
    public ConnectionLimiter(Transport.Receiver limits, boolean handshakes) {
        this.places = new SharedLimit(limits.maxConnections());
        this.maxSilent = handshakes
                ? Math.clamp(limits.maxConnections() / CONNECTIONS_PER_HANDSHAKE, 64, MAX_HANDSHAKES)
                : Integer.MAX_VALUE;
        this.maxPartialBytes = limits.maxPartialFrameBytes();
    }

    /** Counts a registered channel until it closes. If there is no room, and none is more idle, it is closed soon. */
    public Accepted admit(Channel channel) {
        return admit(channel, channel.remoteAddress());
    }

    /** For a channel whose own remote address does not name its host, as with QUIC. */
    public Accepted admit(Channel channel, @Nullable SocketAddress from) {
        Accepted connection = new Accepted(channel, from instanceof InetSocketAddress ip ? ip.getHostString() : "");
        synchronized (this) {
            silent.add(connection);
            takePlace(connection);
            if (connection.giveBackPlace == null) {
                makeRoomFor(connection);
            } else if (silent.size() > maxSilent) {
                evict(silent.getFirst(), maxSilent + " newer connections are in their handshake");
            }
        }
        channel.closeFuture().addListener(closed -> forget(connection));
        return connection;
    }

    private void takePlace(Accepted connection) {
        Runnable common = places.tryTakeFromCommon(1);
        connection.inReserve = common == null;
        connection.giveBackPlace = common != null ? common : places.tryTakeFromReserve(connection.host, 1);
    }

    /** Closes the oldest silent connection if this one can have its place, and otherwise closes this one. */
    private void makeRoomFor(Accepted connection) {
        Accepted oldest = silent.getFirst();
        boolean canHavePlace =
                !oldest.inReserve || oldest.host.equals(connection.host) || places.portionLeft(connection.host) > 0;
        evict(canHavePlace ? oldest : connection, "this node is at its maxConnections");
        if (!connection.evicted) {
            takePlace(connection);
        }
    }

    /** Returns whether it is new. */
    private synchronized boolean remember(String problem) {
        boolean isNew = !problems.contains(problem);
        problems.addLast(problem);
        if (problems.size() > MAX_PROBLEMS) {
            problems.removeFirst();
        }
        return isNew;
    }

    private synchronized void update(Accepted connection, boolean completedFrame, long heldBytes) {
        if (connection.evicted) {
            return;
        }
        if (completedFrame) {
            silent.remove(connection);
        }
        if (completedFrame || heldBytes == 0) {
            midFrame.remove(connection);
        }
        if (heldBytes > 0) {
            midFrame.add(connection);
        }
        partialBytes += heldBytes - connection.heldBytes;
        connection.heldBytes = heldBytes;
        while (partialBytes > maxPartialBytes && midFrame.size() > 1) {
            evict(midFrame.getFirst(), "it has held its bytes longest, and this node is at its maxPartialFrameBytes");
        }
    }

    private void evict(Accepted connection, String why) {
        connection.evicted = true;
        forget(connection);
        try {
            connection.channel.eventLoop().execute(() -> {
                LOG.atLevel(CLOSES.level())
                        .log(
                                "Closed the connection with {}: {}",
                                requireNonNullElse(connection.channel.remoteAddress(), "a peer"),
                                why);
                connection.discard.run();
                // This bypasses the pipeline, since gRPC's handler would wait for its calls to end.
                connection.channel.unsafe().close(connection.channel.newPromise());
            });
        } catch (RejectedExecutionException stopped) {
            // A loop that stops closes its channels.
        }
    }

    private synchronized void forget(Accepted connection) {
        if (connection.giveBackPlace != null) {
            connection.giveBackPlace.run();
            connection.giveBackPlace = null;
        }
        silent.remove(connection);
        partialBytes -= connection.heldBytes;
        connection.heldBytes = 0;
        midFrame.remove(connection);
    }
}
