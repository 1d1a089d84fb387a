package dev.muster.integrations.micrometer;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.View;
import dev.muster.node.CallException;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.NodeStats;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.FunctionTimer;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The meters of a {@link Node}. They read counts that it keeps anyway, and no tag holds a name that a peer chose. */
public final class NodeMetrics implements MeterBinder {
    private final Node node;
    private final Tags tags;

    private NodeMetrics(Node node, Tags tags) {
        this.node = requireNonNull(node);
        this.tags = tags;
    }

    /** Several nodes on one registry need {@code tags}, as alternating keys and values, to tell them apart. */
    public static NodeMetrics of(Node node, String... tags) {
        return new NodeMetrics(node, Tags.of(tags));
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        calls(meters, "ok", NodeStats::callsSucceeded);
        for (CallException.Outcome outcome : CallException.Outcome.values()) {
            calls(meters, tagValue(outcome), stats -> stats.callsFailed(outcome));
        }
        FunctionTimer.builder(
                        "muster.node.call.time",
                        node,
                        NodeMetrics::allCalls,
                        it -> it.stats().callTime().toNanos(),
                        NANOSECONDS)
                .description("Time in calls, retries included")
                .tags(tags)
                .register(meters);
        requests(meters, "ok", NodeStats::requestsHandled);
        requests(meters, "failed", NodeStats::requestsFailed);
        requests(meters, "refused", NodeStats::requestsRefused);
        gauge("in.flight", "Requests admitted and not yet answered", Node::inFlight)
                .register(meters);
        gauge("peers", "Peers known", it -> it.stats().peers()).register(meters);
        gauge(
                        "streams",
                        "Anchors and senders that have not ended",
                        it -> it.streams().count())
                .register(meters);
        gauge("staged", "Payloads held for peers to pull", it -> it.rendezvous().stagedBytes())
                .baseUnit("bytes")
                .register(meters);
        for (View.Status status : View.Status.values()) {
            gauge(
                            "views",
                            "Services called, by the status of their View",
                            it -> it.stats().views(status))
                    .tag("status", tagValue(status))
                    .register(meters);
        }
    }

    private static long allCalls(Node node) {
        NodeStats stats = node.stats();
        return stats.callsSucceeded()
                + Stream.of(CallException.Outcome.values())
                        .mapToLong(stats::callsFailed)
                        .sum();
    }

    private static String tagValue(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private void calls(MeterRegistry meters, String outcome, ToLongFunction<NodeStats> count) {
        counter("calls", "Calls and sends made", outcome, count).register(meters);
    }

    private void requests(MeterRegistry meters, String outcome, ToLongFunction<NodeStats> count) {
        counter("requests", "Requests received", outcome, count).register(meters);
    }

    private FunctionCounter.Builder<Node> counter(
            String name, String description, String outcome, ToLongFunction<NodeStats> count) {
        return FunctionCounter.builder("muster.node." + name, node, it -> count.applyAsLong(it.stats()))
                .description(description)
                .tags(tags)
                .tag("outcome", outcome);
    }

    private Gauge.Builder<Node> gauge(String name, String description, ToDoubleFunction<Node> reading) {
        return Gauge.builder("muster.node." + name, node, reading)
                .description(description)
                .tags(tags);
    }
}
