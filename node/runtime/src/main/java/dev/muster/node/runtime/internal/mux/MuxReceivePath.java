package dev.muster.node.runtime.internal.mux;

import dev.muster.node.runtime.internal.stream.Attachment;
import dev.muster.node.runtime.internal.stream.ReceivePath;
import dev.muster.node.runtime.internal.stream.StreamFrames;
import dev.muster.node.spi.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One producer's slot at its reader's node. A batch's frames for it are gathered, and delivered together. */
final class MuxReceivePath implements ReceivePath {
    final int slot;
    final Attachment attachment;
    private final Mux mux;
    private final Ingress ingress;
    private final Lane lane;
    private final Transport.Source source;
    private final AtomicBoolean closed = new AtomicBoolean();

    /** Guarded by this. */
    private final ReceiveWindow window;

    // Guarded by the ingress.
    private final ReorderBuffer reorder;
    private final Consumer<byte[]> gather = this::gather;
    private List<byte[]> gathered = new ArrayList<>();
    private boolean touched;
    private boolean tooFarAhead;

    private volatile boolean holding;

    /** If this fails, credit may have been lost with it, and the producer would wait for ever. */
    private volatile @Nullable Egress creditCarrier;

    /** The producer has let go of the slot, so there is nobody to tell of its close. */
    private volatile boolean vacated;

    MuxReceivePath(
            Mux mux, Ingress ingress, Lane lane, int slot, int first, Attachment attachment, Transport.Source source) {
        this.mux = mux;
        this.ingress = ingress;
        this.lane = lane;
        this.slot = slot;
        this.attachment = attachment;
        this.source = source;
        this.window = new ReceiveWindow(attachment.terms());
        // The terminal and the close cost no credit.
        this.reorder = new ReorderBuffer(first, attachment.terms().credit() + 2);
    }

    /** Returns whether this is the batch's first record for it. */
    boolean touch() {
        boolean first = !touched;
        touched = true;
        return first;
    }

    void receive(int sequence, byte[] frame) {
        tooFarAhead |= !reorder.accept(sequence, frame, gather);
    }

    private void gather(byte[] frame) {
        gathered.add(frame);
    }

    void flush() {
        touched = false;
        List<byte[]> frames = gathered;
        gathered = new ArrayList<>();
        int paid = account(frames);
        if (paid > 0) {
            attachment.deliver(frames.subList(0, paid));
        } else {
            attachment.heard();
        }
        holding = reorder.isHolding();
        if (!vacated && (paid < frames.size() || tooFarAhead)) {
            close(RecordSink.BROKE_RULES);
            attachment.drop("it sent more than its credit allows");
        }
    }

    /** Returns how many of the frames to deliver: those within the credit, and a terminal. */
    private synchronized int account(List<byte[]> frames) {
        for (int i = 0; i < frames.size(); i++) {
            if (StreamFrames.kind(frames.get(i)).isTerminal()) {
                vacated = true;
                return i + 1;
            } else if (!window.receive(frames.get(i).length)) {
                return i;
            }
        }
        return frames.size();
    }

    /** Its producer has given the slot to another stream, which an answer about this one would reach. */
    void vacate(String why) {
        if (!vacated) {
            vacated = true;
            attachment.drop(why);
        }
    }

    @Override
    public void taken(int frames, long bytes) {
        int credit;
        synchronized (this) {
            credit = closed.get() || vacated ? 0 : window.take(frames, bytes);
        }
        if (credit > 0) {
            Egress carrier = mux.answer(lane, answer -> answer.credit(slot, credit));
            Egress earlier = creditCarrier;
            if (earlier == null || !earlier.hasFailed()) {
                creditCarrier = carrier;
            }
        }
    }

    @Override
    public synchronized boolean isHeldBack() {
        return window.isSpent() && !holding;
    }

    /** What is held waits for a staged batch, which is pulled by another connection. */
    @Override
    public boolean isSevered() {
        Egress carrier = creditCarrier;
        return (!source.isOpen() && !holding) || (carrier != null && carrier.hasLongFailed());
    }

    @Override
    public void stop() {
        if (lane.version() > 1 && !closed.get()) {
            mux.answer(lane, answer -> answer.lifecycle(slot, attachment.terms().session(), false));
        }
    }

    @Override
    public void close() {
        close(RecordSink.UNKNOWN_SLOT);
    }

    private void close(int reason) {
        if (closed.compareAndSet(false, true)) {
            ingress.forget(this);
            if (!vacated) {
                mux.answer(
                        lane,
                        answer -> cancel(answer, lane, slot, attachment.terms().session(), reason));
            }
        }
    }

    static void cancel(RecordSink answer, Lane lane, int slot, long session, int reason) {
        if (lane.version() > 1 && reason == RecordSink.UNKNOWN_SLOT) {
            answer.lifecycle(slot, session, true);
        }
        answer.close(slot, 0, reason);
    }
}
