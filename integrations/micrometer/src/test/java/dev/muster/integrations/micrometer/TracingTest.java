package dev.muster.integrations.micrometer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.node.Dispatch;
import dev.muster.node.Operation;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.handler.PropagatingReceiverTracingObservationHandler;
import io.micrometer.tracing.handler.PropagatingSenderTracingObservationHandler;
import io.micrometer.tracing.otel.bridge.OtelCurrentTraceContext;
import io.micrometer.tracing.otel.bridge.OtelPropagator;
import io.micrometer.tracing.otel.bridge.OtelTracer;
import io.opentelemetry.api.trace.propagation.W3CTraceContextPropagator;
import io.opentelemetry.context.Context;
import io.opentelemetry.context.propagation.ContextPropagators;
import io.opentelemetry.sdk.trace.ReadWriteSpan;
import io.opentelemetry.sdk.trace.ReadableSpan;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.SpanProcessor;
import io.opentelemetry.sdk.trace.data.SpanData;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A call from a node with OpenTelemetry, through one with no tracer, back to the first. */
class TracingTest {
    private static final Operation<String, String> RELAY = Operation.text("relay");
    private static final Operation<String, String> LAST = Operation.text("last");

    private final List<SpanData> spans = new CopyOnWriteArrayList<>();

    private ObservationRegistry openTelemetry() {
        SpanProcessor keeping = new SpanProcessor() {
            @Override
            public void onStart(Context parent, ReadWriteSpan span) {}

            @Override
            public boolean isStartRequired() {
                return false;
            }

            @Override
            public void onEnd(ReadableSpan span) {
                spans.add(span.toSpanData());
            }

            @Override
            public boolean isEndRequired() {
                return true;
            }
        };
        var otel = SdkTracerProvider.builder().addSpanProcessor(keeping).build().get("test");
        OtelTracer tracer = new OtelTracer(otel, new OtelCurrentTraceContext(), event -> {});
        OtelPropagator w3c =
                new OtelPropagator(ContextPropagators.create(W3CTraceContextPropagator.getInstance()), otel);
        ObservationRegistry observations = ObservationRegistry.create();
        observations
                .observationConfig()
                .observationHandler(new PropagatingSenderTracingObservationHandler<>(tracer, w3c))
                .observationHandler(new PropagatingReceiverTracingObservationHandler<>(tracer, w3c));
        return observations;
    }

    @Test
    void oneTraceCrossesANodeThatRecordsNothing() {
        try (Node traced = Node.builder()
                        .tcp("127.0.0.1", 0)
                        .tracer(ObservationTracer.of(openTelemetry()))
                        .start();
                Node plain = Node.builder().tcp("127.0.0.1", 0).start()) {
            traced.handle(LAST, request -> request.headers().getOrDefault("traceparent", "none"));
            plain.handleStream(
                    RELAY,
                    (request, replies) ->
                            replies.send(plain.peer(request.sender()).call(LAST, "")));
            String seen =
                    traced.peer(plain.peerInfo()).stream(RELAY, "").iterator().next();

            await().until(() -> spans.size() == 2);
            Map<String, SpanData> byName = spans.stream().collect(Collectors.toMap(SpanData::getName, span -> span));
            SpanData call = byName.get("relay");
            assertThat(seen).startsWith("00-" + call.getTraceId() + "-" + call.getSpanId() + "-");
            assertThat(byName.get("last").getParentSpanId()).isEqualTo(call.getSpanId());
        }
    }

    @Test
    void aContextIsPassedOnOnlyIfItIsValidAndOnlyByItsOwnRequest() {
        String parent = "00-" + "1".repeat(32) + "-" + "2".repeat(16) + "-01";
        try (Node node = Node.builder().tcp("127.0.0.1", 0).start()) {
            Target self = node.peer(node.peerInfo());
            node.handle(LAST, request -> new TreeMap<>(request.headers()).toString());
            node.handle(RELAY, Dispatch.orderedGlobally(), request -> self.call(LAST, ""));
            List<CompletableFuture<String>> calls = Stream.of(
                            self.withHeader("traceparent", parent)
                                    .withHeader("tracestate", "a=b")
                                    .withHeader("k", "v"),
                            self,
                            self.withHeader("traceparent", parent.replace('1', '0')))
                    .map(target -> target.callAsync(RELAY, ""))
                    .toList();
            assertThat(calls)
                    .extracting(CompletableFuture::join)
                    .containsExactly("{traceparent=" + parent + ", tracestate=a=b}", "{}", "{}");
        }
    }
}
