package dev.muster.node.runtime.internal.mux;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.node.runtime.internal.stream.StreamFrames;
import dev.muster.node.spi.Transport;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** What one peer sends on a lane: its producers' frames, and its readers' answers. Batches are applied one at a time. */
final class Ingress implements Records {
    private static final int MAX_INDEX = 65_535;

    private final Mux mux;
    private final Lane lane;
    private final Monitor monitor = new Monitor();

    /** By the whole slot, so that a stream whose end is held up is no obstacle to the next at its index. */
    private final Map<Integer, MuxInlet> inlets = new ConcurrentHashMap<>();

    private final List<MuxInlet> touched = new ArrayList<>();
    private final Set<Integer> refused = new HashSet<>();
    private Transport.@Nullable Source source;
    private @Nullable MuxInlet last;
    private long epoch;
    private boolean retired;

    Ingress(Mux mux, Lane lane) {
        this.mux = mux;
        this.lane = lane;
    }

    /** Returns false if this has been retired. */
    boolean apply(Batch batch, Transport.Source from) {
        try (var held = monitor.enter()) {
            return applyLocked(batch, from);
        }
    }

    private boolean applyLocked(Batch batch, Transport.Source from) {
        if (retired || Long.compareUnsigned(batch.epoch, epoch) < 0) {
            return !retired;
        }
        if (batch.epoch != epoch) {
            epoch = batch.epoch;
            inlets.values().forEach(inlet -> inlet.vacate("its connection was replaced"));
        }
        source = from;
        try {
            batch.read(this);
        } finally {
            touched.forEach(MuxInlet::flush);
            touched.clear();
            refused.clear();
            last = null;
        }
        return true;
    }

    @Override
    public void open(int slot, int sequence, long anchor, long session) {
        if (slot >>> Byte.SIZE > MAX_INDEX) {
            mux.refuse(lane, answer -> answer.close(slot, 0, BROKE_RULES));
            return;
        }
        MuxInlet inlet = mux.find(anchor, session)
                .filter(attachment -> Mux.version(attachment.terms().path()) == lane.version())
                .map(attachment ->
                        new MuxInlet(mux, this, lane, slot, sequence + 1, attachment, requireNonNull(source)))
                .orElse(null);
        MuxInlet incumbent = inlets.get(slot);
        if (incumbent != null) {
            // The same batch may have ended its stream.
            incumbent.flush();
            incumbent.vacate("it opened another stream in its place");
        }
        last = null;
        if (inlet != null) {
            inlets.put(slot, inlet);
        }
        if (inlet == null || !inlet.attachment.open(inlet)) {
            inlets.remove(slot);
            refused.add(slot);
            mux.refuse(lane, answer -> MuxInlet.cancel(answer, lane, slot, session, UNKNOWN_SLOT));
        }
    }

    @Override
    public void data(int slot, int sequence, byte[] frame) {
        if (!receive(slot, sequence, frame) && refused.add(slot)) {
            mux.refuse(lane, answer -> answer.close(slot, 0, UNKNOWN_SLOT));
        }
    }

    private boolean receive(int slot, int sequence, byte[] frame) {
        MuxInlet inlet = last != null && last.slot == slot ? last : inlets.get(slot);
        if (inlet != null) {
            last = inlet;
            if (inlet.touch()) {
                touched.add(inlet);
            }
            inlet.receive(sequence, frame);
        }
        return inlet != null;
    }

    /** A producer's close takes its turn as a frame. It says nothing after a terminal, and without one it is a drop. */
    @Override
    public void close(int slot, int sequence, int reason) {
        if (reason == FINISHED || reason == GONE) {
            receive(slot, sequence, StreamFrames.DROPPED);
        } else if (reason == UNKNOWN_SLOT) {
            mux.outlet(lane, slot).ifPresent(outlet -> outlet.signals.cancel());
        } else {
            mux.outlet(lane, slot)
                    .ifPresent(outlet -> outlet.signals.lost("it found the stream to break the protocol"));
        }
    }

    @Override
    public void credit(int slot, long added) {
        mux.outlet(lane, slot).ifPresent(outlet -> outlet.credit(added));
    }

    @Override
    public void lifecycle(int slot, long session, boolean cancel) {
        mux.outlet(lane, slot).ifPresent(outlet -> outlet.lifecycle(session, cancel));
    }

    /** From any thread. */
    void forget(MuxInlet inlet) {
        inlets.remove(inlet.slot, inlet);
    }

    /** For the sweeping thread. The epoch is kept while the peer is connected. */
    boolean retireIfDone() {
        try (var held = monitor.enter()) {
            retired = inlets.isEmpty() && (source == null || !source.isOpen() || !mux.knows(lane));
            return retired;
        }
    }
}
