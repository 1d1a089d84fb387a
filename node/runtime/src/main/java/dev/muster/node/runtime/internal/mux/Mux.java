package dev.muster.node.runtime.internal.mux;

import dev.muster.discovery.MalformedException;
import dev.muster.node.StreamHandle;
import dev.muster.node.internal.StreamTerms;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.dispatch.RawRequest;
import dev.muster.node.runtime.internal.stream.Anchors;
import dev.muster.node.runtime.internal.stream.Attachment;
import dev.muster.node.runtime.internal.stream.Multiplexer;
import dev.muster.node.runtime.internal.stream.SendPath;
import dev.muster.node.runtime.internal.stream.SenderSignals;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A node's lanes, to and from every peer. */
public final class Mux implements Multiplexer {
    private final SystemMessenger messenger;
    private final Anchors anchors;
    private final int maxLaneBytes;
    private final AtomicLong epochs = new AtomicLong();
    private final Map<Lane, Egress> egresses = new ConcurrentHashMap<>();
    private final Map<Lane, Ingress> ingresses = new ConcurrentHashMap<>();

    public Mux(SystemMessenger messenger, Anchors anchors, int maxLaneBytes) {
        this.messenger = messenger;
        this.anchors = anchors;
        this.maxLaneBytes = maxLaneBytes;
        IntStream.range(0, LANES)
                .forEach(lane -> messenger.serve(Lane.handler(lane), SystemMessenger.EXEMPT, request -> {
                    received(lane, request);
                    return null;
                }));
    }

    private void received(int number, RawRequest request) {
        BatchReader batch = new BatchReader(request.body());
        if (batch.lane != number) {
            throw new MalformedException("a batch for lane " + batch.lane + " came on lane " + number);
        }
        Lane lane = new Lane(request.sender(), batch.version, number);
        while (true) {
            Ingress ingress = ingresses.computeIfAbsent(lane, key -> new Ingress(this, key));
            if (ingress.apply(batch, request.source())) {
                return;
            }
            forget(lane, ingress);
        }
    }

    @Override
    public SendPath open(StreamHandle anchor, long session, StreamTerms terms, SenderSignals signals)
            throws IOException {
        if (terms.credit() == 0) {
            throw new IOException("its terms give no credit");
        }
        Lane lane = new Lane(
                anchor.owner(), Multiplexer.version(terms.path()), terms.lane() % Multiplexer.lanes(terms.path()));
        while (true) {
            Egress egress = egress(lane);
            SendPath path =
                    egress.open(anchor.number(), session, new SendWindow(terms.wideCredit(), terms.bytes()), signals);
            if (path != null) {
                egress.announce();
                return path;
            }
        }
    }

    private Egress egress(Lane lane) {
        Egress known = egresses.get(lane);
        if (known != null && !known.isOver()) {
            return known;
        }
        return egresses.compute(lane, (key, old) -> {
            if (old != null && !old.isOver()) {
                return old;
            } else if (old != null) {
                old.retire();
            }
            return new Egress(messenger, key, epochs.incrementAndGet(), maxLaneBytes);
        });
    }

    /** Sends a reader's answer about a slot that it has, and returns what carries it. */
    Egress answer(Lane lane, Consumer<RecordSink> record) {
        while (true) {
            Egress egress = egress(lane);
            if (egress.answer(record)) {
                return egress;
            }
        }
    }

    /** Answers about a slot that nobody has. Anyone can ask for that, so it neither looks a peer up nor fills a queue. */
    void refuse(Lane lane, Consumer<RecordSink> record) {
        if (knows(lane) && !egress(lane).isFull()) {
            answer(lane, record);
        }
    }

    void forget(Lane lane, Ingress ingress) {
        ingresses.remove(lane, ingress);
    }

    boolean knows(Lane lane) {
        return messenger.knows(lane.peer());
    }

    Optional<Attachment> find(long anchor, long session) {
        return anchors.find(anchor, session);
    }

    Optional<MuxSendPath> path(Lane lane, int slot) {
        Egress egress = egresses.get(lane);
        return Optional.ofNullable(egress == null ? null : egress.find(slot));
    }

    @Override
    public CompletableFuture<Void> whenWritten() {
        return Futures.allOf(egresses.values().stream().map(Egress::whenWritten));
    }

    /** For the sweeping thread. */
    public void sweep() {
        egresses.values().removeIf(Egress::sweep);
        ingresses.values().removeIf(Ingress::retireIfDone);
    }
}
