package dev.muster.node.runtime.internal.dispatch;

import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Dispatch;
import dev.muster.node.Handler;
import dev.muster.node.Operation;
import dev.muster.node.StreamHandler;
import dev.muster.node.runtime.internal.observe.NodeCounters;
import dev.muster.node.runtime.internal.peer.Headers;
import dev.muster.node.spi.Tracer;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A node's handlers by name: the application's, and the protocol's own. */
public final class Handlers {
    private final Tracer tracer;
    private final NodeCounters counters;
    private final Map<String, Entry> handlers = new ConcurrentHashMap<>();
    private volatile boolean sayingGoodbye;

    /** Who a handler is for. */
    enum Kind {
        CALL,
        STREAM,
        SYSTEM
    }

    /** A handler, with how it is run. */
    record Entry(Kind kind, Dispatch dispatch, RawHandler responder, OrderedLanes lanes, AtomicInteger inFlight) {
        Entry(Kind kind, Dispatch dispatch, RawHandler responder) {
            this(kind, dispatch, responder, new OrderedLanes(), new AtomicInteger());
        }

        /** Whether this request is an application's fire-and-forget message. */
        boolean isSend(Headers.Request header) {
            return header.mode() == Headers.Mode.FIRE && kind != Kind.SYSTEM;
        }
    }

    /** Stands in for a missing handler, so that its nack is counted work like any reply. */
    static final Entry MISSING = new Entry(Kind.CALL, Dispatch.inline(), request -> null);

    public Handlers(Tracer tracer, NodeCounters counters) {
        this.tracer = tracer;
        this.counters = counters;
    }

    Map<String, Entry> byName() {
        return Collections.unmodifiableMap(handlers);
    }

    Entry find(String name) {
        return handlers.getOrDefault(name, MISSING);
    }

    public <I, O> void serve(Operation<I, O> operation, Dispatch dispatch, Handler<I, O> handler) {
        add(operation.name(), new Entry(Kind.CALL, dispatch, request -> {
            return traced(operation, request.headers(), () -> {
                O reply = handler.handle(request.decode(operation.requestCodec()));
                return reply == null
                        ? null
                        : ByteBuffer.wrap(operation.replyCodec().encode(reply));
            });
        }));
    }

    /** {@code adapter} wraps the handler in one that opens its stream. */
    public <I, O> void serveStream(
            Operation<I, O> operation, StreamHandler<I, O> handler, Function<StreamHandler<I, O>, RawHandler> adapter) {
        StreamHandler<I, O> traced = (request, replies) -> traced(operation, request.headers(), () -> {
            handler.handle(request, replies);
            return null;
        });
        add(operation.name(), new Entry(Kind.STREAM, Dispatch.virtualThread(), adapter.apply(traced)));
    }

    private @Nullable ByteBuffer traced(
            Operation<?, ?> operation, Map<String, String> headers, Callable<@Nullable ByteBuffer> run)
            throws Exception {
        Tracer.Span span = tracer.startHandler(operation.name(), headers);
        Throwable failure = null;
        try {
            return run.call();
        } catch (Throwable thrown) {
            failure = thrown;
            throw thrown;
        } finally {
            counters.ran(failure);
            span.end(failure);
        }
    }

    public void serveSystem(String name, Dispatch dispatch, RawHandler responder) {
        add(name, new Entry(Kind.SYSTEM, dispatch, responder));
    }

    private void add(String name, Entry handler) {
        if (handlers.putIfAbsent(name, handler) != null) {
            throw new IllegalStateException("the node already has a handler for " + Text.quote(name));
        }
    }

    public Set<String> names() {
        return new TreeSet<>(handlers.keySet());
    }

    /** The application's handlers that peers may still send to. */
    public Set<String> openDuringDrain() {
        if (sayingGoodbye) {
            return Set.of();
        }
        return handlers.entrySet().stream()
                .filter(handler -> handler.getValue().kind() != Kind.SYSTEM
                        && handler.getValue().dispatch().runsDuringDrain())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    /** Called before the peers are listed for the goodbye, so that one which greets later is told to send nothing. */
    public void beginGoodbye() {
        sayingGoodbye = true;
    }
}
