package dev.muster.node.runtime.internal;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.Deadline;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The connection that carries replies to one peer. It is apart from the one for requests, because a peer stops reading
 * that to slow this node down, and may be waiting for a reply while it does.
 */
final class ReplyLine {
    /** Unread replies hold memory that other callers need. */
    private static final Duration LONGEST_STALL = Duration.ofSeconds(30);

    private final AtomicLong queued = new AtomicLong();
    private final AtomicLong ended = new AtomicLong();
    private final LineSlot slot = new LineSlot();
    private long endedAtLastLook;
    private @Nullable Deadline stalledTooLong;

    /** The reply calls {@link #replyEnded()} once it is written or has failed. */
    void send(Peer peer, Transport.Outgoing reply) throws IOException {
        Line open = slot.openTo(peer);
        queued.incrementAndGet();
        open.connection().send(reply);
    }

    void replyEnded() {
        ended.incrementAndGet();
    }

    boolean isOpen() {
        return slot.isOpen();
    }

    void close() {
        slot.take().ifPresent(Line::close);
    }

    /** For the sweeping thread. */
    void closeIfStalled(MonotonicClock clock) {
        long now = ended.get();
        if (now != endedAtLastLook || now == queued.get()) {
            stalledTooLong = null;
        } else if (stalledTooLong == null) {
            stalledTooLong = Deadline.after(LONGEST_STALL, clock);
        } else if (stalledTooLong.hasPassed()) {
            close();
        }
        endedAtLastLook = now;
    }
}
