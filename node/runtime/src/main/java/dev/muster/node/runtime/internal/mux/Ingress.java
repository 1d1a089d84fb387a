package dev.muster.node.runtime.internal.mux;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.node.runtime.internal.stream.Multiplexer;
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
final class Ingress implements RecordSink {
    private static final int MAX_INDEX = 65_535;

    private final Mux mux;
    private final Lane lane;
    private final Monitor monitor = new Monitor();

    /** By the whole slot, so that a stream whose end is held up is no obstacle to the next at its index. */
    private final Map<Integer, MuxReceivePath> paths = new ConcurrentHashMap<>();

    private final List<MuxReceivePath> touched = new ArrayList<>();
    private final Set<Integer> refused = new HashSet<>();
    private Transport.@Nullable Source source;
    private @Nullable MuxReceivePath last;
    private long epoch;
    private boolean retired;

    Ingress(Mux mux, Lane lane) {
        this.mux = mux;
        this.lane = lane;
    }

    /** Returns false if this has been retired. */
    boolean apply(BatchReader batch, Transport.Source from) {
        try (var held = monitor.enter()) {
            return applyLocked(batch, from);
        }
    }

    private boolean applyLocked(BatchReader batch, Transport.Source from) {
        if (retired || Long.compareUnsigned(batch.epoch, epoch) < 0) {
            return !retired;
        }
        if (batch.epoch != epoch) {
            epoch = batch.epoch;
            paths.values().forEach(path -> path.vacate("its connection was replaced"));
        }
        boolean isFirst = source == null;
        source = from;
        try {
            batch.read(this);
        } finally {
            touched.forEach(MuxReceivePath::flush);
            touched.clear();
            refused.clear();
            last = null;
            // Anyone can name new senders faster than the sweep forgets them.
            if (isFirst && retireIfDone()) {
                mux.forget(lane, this);
            }
        }
        return true;
    }

    @Override
    public void open(int slot, int sequence, long anchor, long session) {
        if (slot >>> Byte.SIZE > MAX_INDEX) {
            mux.refuse(lane, answer -> answer.close(slot, 0, BROKE_RULES));
            return;
        }
        MuxReceivePath path = mux.find(anchor, session)
                .filter(attachment -> Multiplexer.version(attachment.terms().path()) == lane.version())
                .map(attachment ->
                        new MuxReceivePath(mux, this, lane, slot, sequence + 1, attachment, requireNonNull(source)))
                .orElse(null);
        MuxReceivePath incumbent = paths.get(slot);
        if (incumbent != null) {
            // The same batch may have ended its stream.
            incumbent.flush();
            incumbent.vacate("it opened another stream in its place");
        }
        last = null;
        if (path != null) {
            paths.put(slot, path);
        }
        if (path == null || !path.attachment.open(path)) {
            paths.remove(slot);
            refused.add(slot);
            mux.refuse(lane, answer -> MuxReceivePath.cancel(answer, lane, slot, session, UNKNOWN_SLOT));
        }
    }

    @Override
    public void data(int slot, int sequence, byte[] frame) {
        if (!receive(slot, sequence, frame) && refused.add(slot)) {
            mux.refuse(lane, answer -> answer.close(slot, 0, UNKNOWN_SLOT));
        }
    }

    private boolean receive(int slot, int sequence, byte[] frame) {
        MuxReceivePath path = last != null && last.slot == slot ? last : paths.get(slot);
        if (path != null) {
            last = path;
            if (path.touch()) {
                touched.add(path);
            }
            path.receive(sequence, frame);
        }
        return path != null;
    }

    /** A producer's close takes its turn as a frame. It says nothing after a terminal, and without one it is a drop. */
    @Override
    public void close(int slot, int sequence, int reason) {
        if (reason == FINISHED || reason == GONE) {
            receive(slot, sequence, StreamFrames.DROPPED);
        } else if (reason == UNKNOWN_SLOT) {
            mux.path(lane, slot).ifPresent(path -> path.signals.cancel());
        } else {
            mux.path(lane, slot).ifPresent(path -> path.signals.lost("it found the stream to break the protocol"));
        }
    }

    @Override
    public void credit(int slot, long added) {
        mux.path(lane, slot).ifPresent(path -> path.credit(added));
    }

    @Override
    public void lifecycle(int slot, long session, boolean cancel) {
        mux.path(lane, slot).ifPresent(path -> path.lifecycle(session, cancel));
    }

    /** From any thread. */
    void forget(MuxReceivePath path) {
        paths.remove(path.slot, path);
    }

    /** The epoch is kept while the peer is connected. */
    boolean retireIfDone() {
        try (var held = monitor.enter()) {
            retired = paths.isEmpty() && (source == null || !source.isOpen() || !mux.knows(lane));
            return retired;
        }
    }
}
