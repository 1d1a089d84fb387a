package dev.muster.node.ucx.internal;

import dev.muster.node.runtime.internal.transport.FrameAssembler;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import io.netty.buffer.ByteBuf;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A connection that a Muster peer dialled. While it is paused it gives no credit, so at most a window more arrives. */
final class AcceptedConnection extends PeerSource {
    private static final Logger LOG = LoggerFactory.getLogger(AcceptedConnection.class);
    private static final int CREDIT_STEP_BYTES = Signal.WINDOW_BYTES / 4;

    /** A peer that takes no refusals is cut off at this many bytes of them. */
    private static final int MAX_REFUSAL_BYTES = 16 << 20;

    private final Link link;
    private final long number;
    private final FrameAssembler frames;
    private long taken;
    private long credited;
    private long refusalBytes;

    AcceptedConnection(ProgressThread progress, Link link, long number, Transport.Receiver receiver) {
        super(progress, receiver);
        this.link = link;
        this.number = number;
        this.frames = new FrameAssembler(receiver.maxFrameBytes());
    }

    void take(long offset, ByteBuf data) {
        boolean sound = false;
        try {
            if (offset != taken || taken + data.readableBytes() > credited + Signal.WINDOW_BYTES) {
                throw new IOException("its bytes came out of order, or beyond its window");
            }
            taken += data.readableBytes();
            for (Frame frame = frames.next(data); frame != null; frame = frames.next(data)) {
                receiver.received(frame, this);
            }
            credit();
            sound = true;
        } catch (IOException e) {
            LOG.warn("Closing a UCX connection: {}", e.getMessage());
        } finally {
            if (!sound) {
                reset();
            }
        }
    }

    @Override
    void resumed() {
        credit();
    }

    private void credit() {
        if (open && !isPaused() && taken - credited >= CREDIT_STEP_BYTES) {
            credited = taken;
            link.send(Signal.CREDIT, number, credited);
        }
    }

    @Override
    public void refuse(Frame echo) {
        progress.offer(() -> {
            int bytes = Signal.HEADER_BYTES + echo.header().length;
            if (open && refusalBytes + bytes > MAX_REFUSAL_BYTES) {
                reset();
            } else if (open) {
                refusalBytes += bytes;
                ByteBuf header = Worker.direct(ByteBuffer.wrap(echo.header()));
                link.send(Signal.REFUSAL, number, 0, header, failure -> refusalBytes -= bytes);
            }
        });
    }

    void reset() {
        link.send(Signal.RESET, number, 0);
        end();
    }

    void end() {
        if (open) {
            open = false;
            link.accepted.remove(number);
        }
    }
}
