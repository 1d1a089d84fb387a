package dev.muster.node.runtime.internal.mux;

import dev.muster.node.runtime.internal.stream.SendPath;
import dev.muster.node.runtime.internal.stream.SenderSignals;
import dev.muster.node.runtime.internal.stream.StreamFrames;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One producer's slot on a lane. Its {@link Egress} guards it. */
final class MuxSendPath implements SendPath {
    final SenderSignals signals;
    private final Egress egress;
    private final int slot;
    private final long session;
    private final SendWindow window;
    private CompletableFuture<Boolean> written;
    private int sequence;
    private boolean awaitsCredit;
    private boolean closed;

    MuxSendPath(
            Egress egress,
            int slot,
            long session,
            SendWindow window,
            SenderSignals signals,
            CompletableFuture<Boolean> opened) {
        this.egress = egress;
        this.slot = slot;
        this.session = session;
        this.window = window;
        this.signals = signals;
        this.written = opened;
    }

    private boolean isOpen() {
        return !closed && !egress.isRetired();
    }

    @Override
    public boolean offer(byte[] frame) {
        synchronized (egress) {
            awaitsCredit = !window.hasRoom();
            if (awaitsCredit || !isOpen() || !egress.admit(this, frame.length)) {
                return false;
            }
            write(frame);
        }
        egress.announce();
        return true;
    }

    /** A heartbeat is sent even if the lane is full, or a stream that waits for room would seem dead. Its credit bounds it. */
    @Override
    public void heartbeat() {
        synchronized (egress) {
            if (isOpen() && window.hasCredit()) {
                write(StreamFrames.HEARTBEAT);
            }
        }
        egress.announce();
    }

    private void write(byte[] frame) {
        window.spend(frame.length);
        egress.batch(frame.length).data(slot, ++sequence, frame);
        written = egress.lastBatch();
    }

    @Override
    public void end(byte[] terminal) {
        close(terminal);
    }

    @Override
    public void abort() {
        close(null);
    }

    private void close(byte @Nullable [] terminal) {
        synchronized (egress) {
            if (closed) {
                return;
            }
            closed = true;
            if (egress.isRetired()) {
                written = CompletableFuture.failedFuture(new IOException("the connection to it ended"));
                return;
            }
            RecordSink batch = egress.batch(0);
            if (terminal != null) {
                batch.data(slot, ++sequence, terminal);
                written = egress.lastBatch();
            }
            batch.close(slot, ++sequence, terminal == null ? RecordSink.GONE : RecordSink.FINISHED);
            egress.free(this, slot);
        }
        egress.announce();
    }

    @Override
    public CompletableFuture<Boolean> written() {
        synchronized (egress) {
            return written;
        }
    }

    void credit(long added) {
        boolean wake;
        synchronized (egress) {
            window.grant(added);
            wake = awaitsCredit;
            awaitsCredit = false;
        }
        if (wake) {
            signals.hasRoom();
        }
    }

    void lifecycle(long ofSession, boolean cancel) {
        if (ofSession == session && cancel) {
            signals.cancel();
        } else if (ofSession == session) {
            signals.stop();
        }
    }
}
