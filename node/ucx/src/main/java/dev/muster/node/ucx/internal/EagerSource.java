package dev.muster.node.ucx.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.ucp.UcpEndpoint;

/** What one Rust peer sends. It cannot be slowed, so while this is paused its requests are held, and past a bound refused. */
final class EagerSource extends PeerSource {
    private static final int MAX_HELD_BYTES = 16 << 20;
    private static final int FRAME_OVERHEAD_BYTES = 128;
    private static final Duration LONGEST_SILENCE = Duration.ofMinutes(1);

    private final EagerProtocol eager;
    private final long sender;
    private final Thread progressThread = Thread.currentThread();
    private final Deque<Frame> held = new ArrayDeque<>();
    private long heldBytes;
    private @Nullable UcpEndpoint cameBy;
    private boolean spoke;
    private boolean wasLinked;
    private Deadline forgotten = Deadline.after(LONGEST_SILENCE);

    EagerSource(EagerProtocol eager, ProgressThread progress, long sender, Transport.Receiver receiver) {
        super(progress, receiver);
        this.eager = eager;
        this.sender = sender;
    }

    /** Within UCX's callback, since only there is the endpoint sure to exist. */
    void take(Frame frame, @Nullable UcpEndpoint endpoint) {
        spoke = true;
        cameBy = endpoint;
        try {
            if (frame.type() != Frame.Type.MESSAGE || (!isPaused() && held.isEmpty())) {
                receiver.received(frame, this);
            } else if (heldBytes < MAX_HELD_BYTES) {
                heldBytes += FRAME_OVERHEAD_BYTES + frame.size();
                held.add(frame);
            } else {
                refuse(frame);
            }
        } finally {
            cameBy = null;
        }
    }

    @Override
    public void refuse(Frame echo) {
        if (Thread.currentThread().equals(progressThread)) {
            eager.refuse(sender, cameBy, echo);
        } else {
            progress.offer(() -> refuse(echo));
        }
    }

    @Override
    void resumed() {
        while (!isPaused() && !held.isEmpty()) {
            Frame frame = held.remove();
            heldBytes -= FRAME_OVERHEAD_BYTES + frame.size();
            receiver.received(frame, this);
        }
    }

    /** Ends once the link to the peer has, or after a long silence from one that was never dialled. Returns whether it has. */
    boolean endIfGone(@Nullable Link link) {
        if (spoke) {
            spoke = false;
            forgotten = Deadline.after(LONGEST_SILENCE);
        }
        wasLinked |= link != null;
        open = link != null || !held.isEmpty() || !(wasLinked || forgotten.hasPassed());
        return !open;
    }
}
