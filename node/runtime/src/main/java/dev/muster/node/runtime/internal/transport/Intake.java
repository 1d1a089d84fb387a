package dev.muster.node.runtime.internal.transport;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.node.runtime.internal.Heap;
import dev.muster.node.spi.Transport;
import io.netty.channel.Channel;
import java.net.InetSocketAddress;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.concurrent.RejectedExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Bounds the connections that a listener has accepted, and the bytes read from them and not yet delivered. Room is made by
 * closing whichever has kept the node waiting longest, so that idle and slow connections cannot shut out those that work.
 */
public final class Intake {
    private static final Logger LOG = LoggerFactory.getLogger(Intake.class);
    private static final LogThrottle CLOSES = new LogThrottle();
    private static final int MAX_HANDSHAKES = Heap.fit(16_384, 256 * 1024);

    /** Less is part of what any connection costs. */
    private static final int LEAST_COUNTED_BYTES = 1024;

    private static final int MAX_COMPLAINTS = 1024;
    private static final int COMPLAINT_CHARS = 64;

    private final int maxConnections;
    private final int maxSilent;
    private final long maxPartialBytes;

    /** Those that have yet to bring a whole frame, the oldest first. */
    private final SequencedSet<Guest> silent = new LinkedHashSet<>();

    /** Those that hold bytes, the one that has gone longest without a whole frame first. */
    private final SequencedSet<Guest> midFrame = new LinkedHashSet<>();

    /** The hosts that have sent something other than frames, each with what was wrong. The latest is last. */
    private final SequencedSet<String> complaints = new LinkedHashSet<>();

    private int connections;
    private long partialBytes;

    /** One accepted connection. Its methods are for its own loop. */
    public final class Guest {
        private final Channel channel;
        private boolean spoke;
        private boolean holding;
        private Runnable discard = () -> {};

        // Guarded by the intake.
        private long heldBytes;
        private boolean gone;
        private boolean evicted;

        private Guest(Channel channel) {
            this.channel = channel;
        }

        /** Lets go of the bytes held, which a paused connection may keep past its close. */
        public void whenEvicted(Runnable discard) {
            this.discard = discard;
        }

        /** After a read: whether it completed a frame, and the memory of what has yet to be delivered. */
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
         * and never brings a frame, so only its first failure is news.
         */
        public boolean isNews(String complaint) {
            String host = channel.remoteAddress() instanceof InetSocketAddress remote ? remote.getHostString() : "";
            return spoke
                    || remember(host + " " + complaint.substring(0, Math.min(complaint.length(), COMPLAINT_CHARS)));
        }

        public void close() {
            var unused = channel.close();
        }
    }

    /** @param handshakes whether connections begin with a TLS handshake, which holds far more memory than a plain socket */
    public Intake(Transport.Receiver limits, boolean handshakes) {
        this.maxConnections = limits.maxConnections();
        this.maxSilent = handshakes ? MAX_HANDSHAKES : Integer.MAX_VALUE;
        this.maxPartialBytes = limits.maxPartialFrameBytes();
    }

    /** Counts a registered channel until it closes. If there is no room, and none is more idle, it is closed soon. */
    public Guest admit(Channel channel) {
        Guest guest = new Guest(channel);
        synchronized (this) {
            silent.add(guest);
            if (++connections > maxConnections) {
                evict(silent.getFirst(), "this node is at its maxConnections");
            } else if (silent.size() > maxSilent) {
                evict(silent.getFirst(), maxSilent + " newer connections are in their handshake");
            }
        }
        channel.closeFuture().addListener(closed -> forget(guest));
        return guest;
    }

    /** Returns whether it is new. */
    private synchronized boolean remember(String complaint) {
        boolean isNew = !complaints.contains(complaint);
        complaints.addLast(complaint);
        if (complaints.size() > MAX_COMPLAINTS) {
            complaints.removeFirst();
        }
        return isNew;
    }

    private synchronized void update(Guest guest, boolean completedFrame, long heldBytes) {
        if (guest.evicted) {
            return;
        }
        if (completedFrame) {
            silent.remove(guest);
        }
        if (completedFrame || heldBytes == 0) {
            midFrame.remove(guest);
        }
        if (heldBytes > 0) {
            midFrame.add(guest);
        }
        partialBytes += heldBytes - guest.heldBytes;
        guest.heldBytes = heldBytes;
        while (partialBytes > maxPartialBytes && midFrame.size() > 1) {
            evict(midFrame.getFirst(), "it has held its bytes longest, and this node is at its maxPartialFrameBytes");
        }
    }

    private void evict(Guest guest, String why) {
        guest.evicted = true;
        forget(guest);
        try {
            guest.channel.eventLoop().execute(() -> {
                LOG.atLevel(CLOSES.level())
                        .log(
                                "Closed the connection with {}: {}",
                                requireNonNullElse(guest.channel.remoteAddress(), "a peer"),
                                why);
                guest.discard.run();
                // Beneath the handlers, since gRPC's would wait for its calls.
                guest.channel.unsafe().close(guest.channel.newPromise());
            });
        } catch (RejectedExecutionException stopped) {
            // A loop that stops closes its channels.
        }
    }

    private synchronized void forget(Guest guest) {
        if (!guest.gone) {
            guest.gone = true;
            connections--;
            silent.remove(guest);
        }
        partialBytes -= guest.heldBytes;
        guest.heldBytes = 0;
        midFrame.remove(guest);
    }
}
