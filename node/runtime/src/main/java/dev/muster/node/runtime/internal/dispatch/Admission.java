package dev.muster.node.runtime.internal.dispatch;

import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.internal.HeaderMap;
import dev.muster.node.runtime.internal.observe.NodeCounters;
import dev.muster.node.runtime.internal.peer.Headers;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;

/** Counts the requests that have been admitted and have not ended, and what a drain does with them. */
public final class Admission {
    private final AdmissionGate gate = new AdmissionGate();

    /** One for each {@link #countExemptApart}. */
    private final List<AdmissionGate> lateGates = new CopyOnWriteArrayList<>();

    /** The requests that hold their connection paused. */
    private final Map<InboundRequest, Transport.Source> pauses = new ConcurrentHashMap<>();

    private final Handlers handlers;
    private final NodeCounters counters;
    private final LongAdder refusedInDrain = new LongAdder();
    private final LongAdder finishedInDrain = new LongAdder();
    private final LongAdder lostSends = new LongAdder();
    private volatile AdmissionGate exemptGate = gate;

    public Admission(Handlers handlers, NodeCounters counters) {
        this.handlers = handlers;
        this.counters = counters;
    }

    /** The gate that counts a request to this handler. */
    AdmissionGate gateFor(Handlers.Entry handler) {
        return handler.dispatch().runsDuringDrain() && handler.kind() != Handlers.Kind.SYSTEM ? exemptGate : gate;
    }

    public AdmissionGate gate() {
        return gate;
    }

    public int inFlight() {
        return gate.inFlight()
                + lateGates.stream().mapToInt(AdmissionGate::inFlight).sum();
    }

    /**
     * Counts further requests to {@code duringDrain()} handlers in a new gate, and returns the one that has the earlier ones. Only
     * the goodbye stops such requests, so a steady flow of them would keep a single gate from ever being idle.
     */
    public AdmissionGate countExemptApart() {
        AdmissionGate earlier = exemptGate;
        lateGates.add(new AdmissionGate());
        exemptGate = lateGates.getLast();
        return earlier;
    }

    public List<AdmissionGate> lateGates() {
        return lateGates;
    }

    /** Counts a refused send as lost. A staged one is not lost, since its sender waits for the pull and hears of the refusal. */
    void countIfLost(Handlers.Entry handler, Headers.Request header) {
        if (handler.isSend(header) && gate.isDraining() && !header.map().containsKey(HeaderMap.STAGED)) {
            lostSends.increment();
        }
    }

    private void countRefusal(Handlers.Entry handler) {
        if (handler.kind() != Handlers.Kind.SYSTEM) {
            counters.refused();
        }
    }

    void refuseForDrain(Handlers.Entry handler, Headers.Request header, Frame frame, Transport.Source source) {
        countRefusal(handler);
        countIfLost(handler, header);
        if (handler.kind() != Handlers.Kind.SYSTEM || !handler.dispatch().runsDuringDrain()) {
            refusedInDrain.increment();
        }
        source.refuse(new Frame(Frame.Type.SHUTTING_DOWN, frame.header(), Headers.EMPTY));
    }

    /** Stops reading a connection until the request ends or the gate closes. */
    void pause(InboundRequest request, Transport.Source source) {
        source.pause();
        pauses.put(request, source);
        if (gate.isClosed()) {
            resume(request);
        }
    }

    void resume(InboundRequest request) {
        Transport.Source source = pauses.remove(request);
        if (source != null) {
            source.resume();
        }
    }

    void done(AdmissionGate entry, Handlers.Entry handler, boolean ran) {
        if (!ran) {
            countRefusal(handler);
        }
        if (gate.isDraining() && !handler.dispatch().runsDuringDrain()) {
            (ran ? finishedInDrain : refusedInDrain).increment();
        }
        entry.exit();
    }

    /** Admits nothing more, refuses what waits in a lane, and returns what is left, by handler. */
    public Map<String, Integer> close() {
        gate.close();
        // These close second, or a send that one turned away could still enter the main gate as a late send.
        lateGates.forEach(AdmissionGate::close);
        // A handler that is abandoned may never end its pause, and the sends behind it must be read to be counted.
        pauses.keySet().forEach(this::resume);
        Map<String, Integer> abandoned = new TreeMap<>();
        handlers.byName().forEach((name, handler) -> {
            handler.lanes().refuseWaiting();
            int left = handler.inFlight().get();
            if (left > 0 && handler.kind() != Handlers.Kind.SYSTEM) {
                abandoned.put(name, left);
            }
        });
        return abandoned;
    }

    public long finishedInDrain() {
        return finishedInDrain.sum();
    }

    public long lostSends() {
        return lostSends.sum();
    }

    public long refusedInDrain() {
        return refusedInDrain.sum();
    }
}
