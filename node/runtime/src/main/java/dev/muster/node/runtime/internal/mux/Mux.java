package dev.muster.node.runtime.internal.mux;

import dev.muster.discovery.MalformedException;
import dev.muster.node.StreamHandle;
import dev.muster.node.internal.StreamTerms;
import dev.muster.node.runtime.internal.Incoming;
import dev.muster.node.runtime.internal.Wire;
import dev.muster.node.runtime.internal.stream.Attachment;
import dev.muster.node.runtime.internal.stream.Outlet;
import dev.muster.node.runtime.internal.stream.Signals;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** A node's lanes, to and from every peer. */
public final class Mux {
    /** The keys of the versions, the better first. */
    public static final List<String> PATHS = List.of("messenger-mux-v2", "messenger-mux-v1");

    private static final int LANES = 16;

    private final Wire wire;
    private final Reservations reservations;
    private final AtomicLong epochs = new AtomicLong();
    private final Map<Lane, Egress> egresses = new ConcurrentHashMap<>();
    private final Map<Lane, Ingress> ingresses = new ConcurrentHashMap<>();

    /** The streams that producers may open. */
    public interface Reservations {
        Optional<Attachment> find(long anchor, long session);
    }

    public Mux(Wire wire, Reservations reservations) {
        this.wire = wire;
        this.reservations = reservations;
    }

    /** Zero for a path that is not the mux. */
    public static int version(String path) {
        return PATHS.contains(path) ? PATHS.size() - PATHS.indexOf(path) : 0;
    }

    public static int lanes(String path) {
        return version(path) > 1 ? LANES : 1;
    }

    public void install() {
        IntStream.range(0, LANES)
                .forEach(lane -> wire.serve(Lane.handler(lane), Wire.EXEMPT, request -> {
                    received(lane, request);
                    return null;
                }));
    }

    private void received(int number, Incoming request) {
        Batch batch = new Batch(request.body());
        if (batch.lane != number) {
            throw new MalformedException("a batch for lane " + batch.lane + " came on lane " + number);
        }
        Lane lane = new Lane(request.sender(), batch.version, number);
        while (true) {
            Ingress ingress = ingresses.computeIfAbsent(lane, key -> new Ingress(this, key));
            if (ingress.apply(batch, request.source())) {
                return;
            }
            ingresses.remove(lane, ingress);
        }
    }

    public Outlet open(StreamHandle anchor, long session, StreamTerms terms, Signals signals) throws IOException {
        if (terms.credit() == 0) {
            throw new IOException("its terms give no credit");
        }
        Lane lane = new Lane(anchor.owner(), version(terms.path()), terms.lane() % lanes(terms.path()));
        while (true) {
            Egress egress = egress(lane);
            Outlet outlet =
                    egress.open(anchor.number(), session, new SendWindow(terms.wideCredit(), terms.bytes()), signals);
            if (outlet != null) {
                egress.announce();
                return outlet;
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
            return new Egress(wire, key, epochs.incrementAndGet());
        });
    }

    /** Sends a reader's answer about a slot that it has, and returns what carries it. */
    Egress answer(Lane lane, Consumer<Records> record) {
        while (true) {
            Egress egress = egress(lane);
            if (egress.answer(record)) {
                return egress;
            }
        }
    }

    /** Answers about a slot that nobody has. Anyone can ask for that, so it neither looks a peer up nor fills a queue. */
    void refuse(Lane lane, Consumer<Records> record) {
        if (knows(lane) && !egress(lane).isFull()) {
            answer(lane, record);
        }
    }

    boolean knows(Lane lane) {
        return wire.knows(lane.peer());
    }

    Optional<Attachment> find(long anchor, long session) {
        return reservations.find(anchor, session);
    }

    Optional<MuxOutlet> outlet(Lane lane, int slot) {
        Egress egress = egresses.get(lane);
        return Optional.ofNullable(egress == null ? null : egress.find(slot));
    }

    /** Completes when all that is now queued has been written. */
    public CompletableFuture<Void> whenWritten() {
        return CompletableFuture.allOf(
                egresses.values().stream().map(Egress::whenWritten).toArray(CompletableFuture<?>[]::new));
    }

    /** For the sweeping thread. */
    public void sweep() {
        egresses.values().removeIf(Egress::sweep);
        ingresses.values().removeIf(Ingress::retireIfDone);
    }
}
