package dev.muster.node.runtime.internal.peer;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.transport.Transports;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** One connection to a peer, and whether it has been lost. */
final class PeerConnection {
    /** Calls outlive the loss by this much, since a reply may be on its way by a connection that is not accepted yet. */
    private static final Duration SHORTEST_WAIT = Duration.ofMillis(50);

    private static final Duration LONGEST_WAIT = Duration.ofSeconds(2);

    private final Transport.Connection connection;
    final int maxFrameBytes;
    private volatile @Nullable Loss loss;

    /** Whether a greeting on it has shown that it leads to the peer. */
    volatile boolean isConfirmed;

    private record Loss(IOException cause, Deadline earliest, Deadline latest) {}

    PeerConnection(Transports.Route route) {
        maxFrameBytes = route.maxFrameBytes();
        connection = route.transport().connect(route.entryBytes(), this::lost);
    }

    boolean isOpen() {
        return loss == null;
    }

    void close() {
        connection.close();
    }

    /** Closes a connection that does not lead to the peer. It counts as lost at once, so that the next use dials anew. */
    void closeUnanswered() {
        if (loss == null) {
            lost(new IOException("it did not answer at that address"));
        }
        connection.closeUnanswered();
    }

    Transport.Connection transport() {
        return connection;
    }

    private void lost(IOException cause) {
        loss = new Loss(cause, Deadline.after(SHORTEST_WAIT), Deadline.after(LONGEST_WAIT));
    }

    /** Why this connection was lost, once the connection that {@code replies} come by has ended too; until then null. */
    @Nullable
    IOException finalLoss(Transport.@Nullable Source replies) {
        Loss known = loss;
        if (known == null) {
            return null;
        }
        boolean mayYetReply = replies != null && replies.isOpen();
        return (mayYetReply ? known.latest() : known.earliest()).hasPassed() ? known.cause() : null;
    }
}
