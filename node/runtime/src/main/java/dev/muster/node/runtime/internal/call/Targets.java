package dev.muster.node.runtime.internal.call;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.CallException;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.Operation;
import dev.muster.node.StreamReader;
import dev.muster.node.Target;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.internal.HeaderMap;
import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.observe.NodeCounters;
import dev.muster.node.runtime.internal.peer.Destination;
import dev.muster.node.runtime.internal.peer.Envelope;
import dev.muster.node.runtime.internal.peer.Headers;
import dev.muster.node.runtime.internal.stream.NodeStreams;
import dev.muster.node.spi.Tracer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Makes a node's {@link Target}s, so that the kinds of call are written once for peers and services. */
public final class Targets {
    private static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

    private final NodeStreams streams;
    private final AdmissionGate outbound;
    private final Tracer tracer;
    private final NodeCounters counters;
    private final MonotonicClock clock;
    private final SpinWait spinWait = new SpinWait();

    private record Prepared(Envelope envelope, Tracer.Span span, long startNanos) {}

    /** @param outbound counts the calls, so that a shutdown can wait for them */
    public Targets(
            NodeStreams streams, AdmissionGate outbound, Tracer tracer, NodeCounters counters, MonotonicClock clock) {
        this.streams = streams;
        this.outbound = outbound;
        this.tracer = tracer;
        this.counters = counters;
        this.clock = clock;
    }

    public Target to(Destination destination) {
        return new NodeTarget(destination, DEFAULT_TIMEOUT, Map.of(), null);
    }

    private void ended(Prepared call, @Nullable Throwable failure) {
        counters.called(clock.nanos() - call.startNanos(), failure);
        call.span().end(failure);
    }

    private static <O> O decode(Operation<?, O> operation, byte[] reply) {
        try {
            return operation.replyCodec().decode(reply);
        } catch (RuntimeException e) {
            throw new CallException(
                    Outcome.FAILED,
                    "the reply of " + Text.quote(operation.name()) + " is unreadable: " + Text.describe(e),
                    e);
        }
    }

    private final class NodeTarget implements Target {
        private final Destination destination;
        private final Duration timeout;
        private final Map<String, String> headers;
        private final byte[] encodedHeaders;
        private final @Nullable String key;

        NodeTarget(Destination destination, Duration timeout, Map<String, String> headers, @Nullable String key) {
            this.key = key;
            this.destination = destination;
            this.timeout = timeout;
            this.headers = headers;
            this.encodedHeaders = headers.isEmpty() ? Headers.EMPTY : HeaderMap.encode(headers);
        }

        @Override
        public Target withTimeout(Duration timeout) {
            return new NodeTarget(
                    destination,
                    Deadline.shorter(Rules.checkNotNegative("the timeout", timeout), Deadline.FOREVER),
                    headers,
                    key);
        }

        @Override
        public Target withHeader(String name, String value) {
            Map<String, String> extended = new LinkedHashMap<>(headers);
            extended.put(name, value);
            return new NodeTarget(destination, timeout, extended, key);
        }

        @Override
        public Target withKey(String key) {
            return new NodeTarget(destination, timeout, headers, requireNonNull(key));
        }

        @Override
        public <I, O> O call(Operation<I, O> operation, I request) {
            return decode(operation, await(Headers.Mode.UNARY, operation, request, Map.of()));
        }

        @Override
        public <I, O> CompletableFuture<O> callAsync(Operation<I, O> operation, I request) {
            return start(
                    prepare(Headers.Mode.UNARY, operation, request, Map.of()),
                    false,
                    reply -> decode(operation, reply));
        }

        @Override
        public <I> void sendAcknowledged(Operation<I, ?> operation, I request) {
            await(Headers.Mode.ACKNOWLEDGED, operation, request, Map.of());
        }

        @Override
        public <I> CompletableFuture<Void> sendAcknowledgedAsync(Operation<I, ?> operation, I request) {
            return startWithoutReply(Headers.Mode.ACKNOWLEDGED, operation, request);
        }

        @Override
        public <I> void send(Operation<I, ?> operation, I request) {
            await(Headers.Mode.FIRE, operation, request, Map.of());
        }

        @Override
        public <I> CompletableFuture<Void> sendAsync(Operation<I, ?> operation, I request) {
            return startWithoutReply(Headers.Mode.FIRE, operation, request);
        }

        @Override
        public <I, O> StreamReader<O> stream(Operation<I, O> operation, I request) {
            return streams.request(
                    operation.replyCodec(),
                    invitation -> await(Headers.Mode.UNARY, operation, request, Map.of(HeaderMap.STREAM, invitation)));
        }

        @SuppressWarnings("NullAway") // Null is the one value of Void.
        private <I> CompletableFuture<Void> startWithoutReply(Headers.Mode mode, Operation<I, ?> operation, I request) {
            return start(prepare(mode, operation, request, Map.of()), false, reply -> null);
        }

        /** {@code own} has the protocol's headers. */
        private <I> Prepared prepare(Headers.Mode mode, Operation<I, ?> operation, I request, Map<String, String> own) {
            byte[] payload = operation.requestCodec().encode(request);
            Tracer.Span span = tracer.startCall(operation.name());
            byte[] map = own.isEmpty() && span.headers().isEmpty()
                    ? encodedHeaders
                    : HeaderMap.encode(headers, span.headers(), own);
            Envelope envelope = new Envelope(mode, operation.name(), map, payload, timeout, clock);
            envelope.routeBy(key);
            return new Prepared(envelope, span, clock.nanos());
        }

        /** The future fails with the {@link CallException} itself, not one wrapped by a stage. */
        private <T> CompletableFuture<T> start(Prepared call, boolean mayWait, Function<byte[], T> decoder) {
            Envelope envelope = call.envelope();
            if (!outbound.tryEnter(false)) {
                CallException refusal = envelope.failure(Outcome.NOT_RUN, "anyone", "this node is shutting down", null);
                ended(call, refusal);
                return CompletableFuture.failedFuture(refusal);
            }
            CompletableFuture<T> result = new CompletableFuture<>();
            envelope.awaitedBy(result);
            CompletableFuture<byte[]> sent;
            try {
                sent = destination.send(envelope, mayWait);
            } catch (RuntimeException e) {
                sent = CompletableFuture.failedFuture(e);
            }
            var unused = sent.whenComplete((reply, failure) -> {
                outbound.exit();
                try {
                    ended(call, failure);
                    if (failure == null) {
                        result.complete(decoder.apply(reply));
                    } else {
                        result.completeExceptionally(failure);
                    }
                } catch (Throwable unreadable) {
                    result.completeExceptionally(unreadable);
                }
            });
            return result;
        }

        /** The envelope's deadline bounds the wait. */
        private <I> byte[] await(Headers.Mode mode, Operation<I, ?> operation, I request, Map<String, String> own) {
            IoThread.checkMayBlock();
            Prepared call = prepare(mode, operation, request, own);
            Future<byte[]> answer = start(call, true, reply -> reply);
            try {
                return spinWait.get(answer, outbound.inFlight() <= 1);
            } catch (InterruptedException e) {
                answer.cancel(false);
                Thread.currentThread().interrupt();
                throw call.envelope().failure(Outcome.UNKNOWN, "its peer", "the caller was interrupted", e);
            } catch (ExecutionException e) {
                // Made again, so that the stack trace is the caller's.
                Throwable cause = requireNonNullElse(e.getCause(), e);
                throw cause instanceof CallException failure
                        ? new CallException(
                                failure.outcome(),
                                Text.describe(failure),
                                failure.code().orElse(null),
                                failure.getCause())
                        : new IllegalStateException(cause);
            }
        }
    }
}
