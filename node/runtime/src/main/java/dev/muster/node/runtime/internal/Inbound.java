package dev.muster.node.runtime.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Dispatch;
import dev.muster.node.Handler;
import dev.muster.node.Operation;
import dev.muster.node.StreamHandler;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.internal.HeaderMap;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Tracer;
import dev.muster.node.spi.Transport;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Admits the requests that arrive, and hands each to its handler. Runs on the transports' threads, and never blocks. */
public final class Inbound {
    static final int MAX_ERROR_CHARS = 4096;

    private static final Logger LOG = LoggerFactory.getLogger(Inbound.class);

    private static final LogThrottle GARBAGE = new LogThrottle();

    private final NodeCore node;
    private final AdmissionGate gate = new AdmissionGate();

    /** One for each {@link #countExemptApart}. */
    private final List<AdmissionGate> lateGates = new CopyOnWriteArrayList<>();

    private final Map<String, Served> handlers = new ConcurrentHashMap<>();

    /** The requests that hold their connection paused. */
    private final Map<Work, Transport.Source> pauses = new ConcurrentHashMap<>();

    private final Load load;
    private final LongAdder refusedInDrain = new LongAdder();
    private final LongAdder finishedInDrain = new LongAdder();
    private final LongAdder lostSends = new LongAdder();
    private volatile AdmissionGate exemptGate = gate;
    private volatile boolean sayingGoodbye;

    /** Who a handler is for. */
    enum Kind {
        CALL,
        STREAM,
        SYSTEM
    }

    /** A handler, with how it is run. */
    record Served(Kind kind, Dispatch dispatch, Responder responder, Lanes lanes, AtomicInteger inFlight) {
        Served(Kind kind, Dispatch dispatch, Responder responder) {
            this(kind, dispatch, responder, new Lanes(), new AtomicInteger());
        }
    }

    /** Stands in for a missing handler, so that its nack is counted work like any reply. */
    static final Served MISSING = new Served(Kind.CALL, Dispatch.inline(), request -> null);

    Inbound(NodeCore node, Limits limits) {
        this.node = node;
        this.load = new Load(limits, gate);
    }

    Load load() {
        return load;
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
    AdmissionGate countExemptApart() {
        AdmissionGate earlier = exemptGate;
        lateGates.add(new AdmissionGate());
        exemptGate = lateGates.getLast();
        return earlier;
    }

    List<AdmissionGate> lateGates() {
        return lateGates;
    }

    /** Called before the peers are listed for the goodbye, so that one which greets later is told to send nothing. */
    void beginGoodbye() {
        sayingGoodbye = true;
    }

    public void beginDrain() {
        gate.beginDrain();
        node.sendDrain().begin();
    }

    public <I, O> void serve(Operation<I, O> operation, Dispatch dispatch, Handler<I, O> handler) {
        add(operation.name(), new Served(Kind.CALL, dispatch, request -> {
            return observed(operation, request.headers(), () -> {
                O reply = handler.handle(request.decode(operation.requestCodec()));
                return reply == null
                        ? null
                        : ByteBuffer.wrap(operation.replyCodec().encode(reply));
            });
        }));
    }

    public <I, O> void serveStream(Operation<I, O> operation, StreamHandler<I, O> handler) {
        StreamHandler<I, O> observed = (request, replies) -> observed(operation, request.headers(), () -> {
            handler.handle(request, replies);
            return null;
        });
        add(
                operation.name(),
                new Served(Kind.STREAM, Dispatch.virtualThread(), node.streams().responder(operation, observed)));
    }

    private @Nullable ByteBuffer observed(
            Operation<?, ?> operation, Map<String, String> headers, Callable<@Nullable ByteBuffer> run)
            throws Exception {
        Tracer.Span span = node.tracer().startHandler(operation.name(), headers);
        Throwable failure = null;
        try {
            return run.call();
        } catch (Throwable thrown) {
            failure = thrown;
            throw thrown;
        } finally {
            node.tally().ran(failure);
            span.end(failure);
        }
    }

    void serveSystem(String name, Dispatch dispatch, Responder responder) {
        add(name, new Served(Kind.SYSTEM, dispatch, responder));
    }

    private void add(String name, Served served) {
        if (handlers.putIfAbsent(name, served) != null) {
            throw new IllegalStateException("the node already has a handler for " + Text.quote(name));
        }
    }

    Set<String> names() {
        return new TreeSet<>(handlers.keySet());
    }

    /** The application's handlers that peers may still send to. */
    Set<String> openDuringDrain() {
        if (sayingGoodbye) {
            return Set.of();
        }
        return handlers.entrySet().stream()
                .filter(handler -> handler.getValue().kind() != Kind.SYSTEM
                        && handler.getValue().dispatch().runsDuringDrain())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    void received(Frame frame, Transport.Source source) {
        Headers.Request header;
        try {
            header = Headers.readRequest(frame.header());
        } catch (MalformedException e) {
            LOG.atLevel(GARBAGE.level()).log("Dropped a request from {}: {}", source, Text.describe(e));
            return;
        }
        Served served = handlers.getOrDefault(header.name(), MISSING);
        node.silence().heard(header.sender());
        boolean exempt = served.dispatch().runsDuringDrain();
        AdmissionGate entry = exempt && served.kind() != Kind.SYSTEM ? exemptGate : gate;
        if (!entry.tryEnter(exempt) && !admitLateSend(served, header)) {
            countRefusal(served);
            countIfLost(served, header);
            refuseForDrain(served, frame, source);
            return;
        }
        Work work = new Work(node, entry, served, header, frame, source);
        if (load.enter(served, work.bytes()) || work.holdBack("it is serving as much as its maxInFlight allows")) {
            dispatch(served, work);
        }
    }

    private boolean admitLateSend(Served served, Headers.Request header) {
        return isSend(served, header) && node.sendDrain().admits(new WorkerId(header.sender())) && gate.tryEnter(true);
    }

    private static boolean isSend(Served served, Headers.Request header) {
        return header.mode() == Headers.Mode.FIRE && served.kind() != Kind.SYSTEM;
    }

    /** For a request that is refused. The sender of a staged one waits for the pull, and so hears of the refusal. */
    void countIfLost(Served served, Headers.Request header) {
        if (isSend(served, header) && gate.isDraining() && !header.map().containsKey(HeaderMap.STAGED)) {
            lostSends.increment();
        }
    }

    private static void dispatch(Served served, Work work) {
        switch (served.dispatch().mode()) {
            case VIRTUAL_THREAD -> Thread.ofVirtual().name("muster-handler").start(work);
            case INLINE -> {
                if (work.mustFetch()) {
                    Thread.ofVirtual().name("muster-handler").start(work);
                } else {
                    work.run();
                }
            }
            case ORDERED_BY_SENDER ->
                served.lanes().add(work.sender().bits(), work, served.dispatch().laneCapacity());
            case ORDERED_GLOBALLY ->
                served.lanes().add(0, work, served.dispatch().laneCapacity());
        }
    }

    /** What a caller is told of a handler's failure. */
    public static String errorText(Throwable failure) {
        String text =
                failure.getClass().getSimpleName() + (failure.getMessage() == null ? "" : ": " + failure.getMessage());
        return text.substring(0, Math.min(text.length(), MAX_ERROR_CHARS));
    }

    private void countRefusal(Served served) {
        if (served.kind() != Kind.SYSTEM) {
            node.tally().refused.increment();
        }
    }

    private void refuseForDrain(Served served, Frame frame, Transport.Source source) {
        if (served.kind() != Kind.SYSTEM || !served.dispatch().runsDuringDrain()) {
            refusedInDrain.increment();
        }
        source.refuse(new Frame(Frame.Type.SHUTTING_DOWN, frame.header(), Headers.EMPTY));
    }

    /** Stops reading a connection until the request ends or the gate closes. */
    void pause(Work work, Transport.Source source) {
        source.pause();
        pauses.put(work, source);
        if (gate.isClosed()) {
            resume(work);
        }
    }

    void resume(Work work) {
        Transport.Source source = pauses.remove(work);
        if (source != null) {
            source.resume();
        }
    }

    void done(AdmissionGate entry, Served served, long bytes, boolean ran) {
        load.add(-bytes);
        served.inFlight().decrementAndGet();
        if (!ran) {
            countRefusal(served);
        }
        if (gate.isDraining() && !served.dispatch().runsDuringDrain()) {
            (ran ? finishedInDrain : refusedInDrain).increment();
        }
        entry.exit();
    }

    /** Admits nothing more, refuses what waits in a lane, and returns what is left, by handler. */
    Map<String, Integer> close() {
        gate.close();
        // These close second, or a send that one turned away could still enter the main gate as a late send.
        lateGates.forEach(AdmissionGate::close);
        // A handler that is abandoned may never end its pause, and the sends behind it must be read to be counted.
        pauses.keySet().forEach(this::resume);
        Map<String, Integer> abandoned = new TreeMap<>();
        handlers.forEach((name, served) -> {
            served.lanes().refuseWaiting();
            int left = served.inFlight().get();
            if (left > 0 && served.kind() != Kind.SYSTEM) {
                abandoned.put(name, left);
            }
        });
        return abandoned;
    }

    long finishedInDrain() {
        return finishedInDrain.sum();
    }

    long lostSends() {
        return lostSends.sum();
    }

    long refusedInDrain() {
        return refusedInDrain.sum();
    }
}
