package dev.muster.node.runtime.internal.observe;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.View;
import dev.muster.node.CallException;
import dev.muster.node.runtime.NodeStats;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntSupplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Counts a node's calls and requests. */
public final class NodeCounters implements NodeStats {
    private final IntSupplier peers;
    private final ToIntFunction<View.Status> views;
    private final LongAdder refused = new LongAdder();
    private final LongAdder succeeded = new LongAdder();
    private final Map<CallException.Outcome, LongAdder> failed = new EnumMap<>(CallException.Outcome.class);
    private final LongAdder callMicros = new LongAdder();
    private final LongAdder handled = new LongAdder();
    private final LongAdder threw = new LongAdder();

    public NodeCounters(IntSupplier peers, ToIntFunction<View.Status> views) {
        this.peers = peers;
        this.views = views;
        Stream.of(CallException.Outcome.values()).forEach(outcome -> failed.put(outcome, new LongAdder()));
    }

    public void called(long nanos, @Nullable Throwable failure) {
        callMicros.add(nanos / 1000);
        CallException.Outcome outcome =
                failure instanceof CallException known ? known.outcome() : CallException.Outcome.NOT_RUN;
        (failure == null ? succeeded : requireNonNull(failed.get(outcome))).increment();
    }

    public void ran(@Nullable Throwable failure) {
        (failure == null ? handled : threw).increment();
    }

    public void refused() {
        refused.increment();
    }

    @Override
    public long callsSucceeded() {
        return succeeded.sum();
    }

    @Override
    public long callsFailed(CallException.Outcome outcome) {
        return requireNonNull(failed.get(outcome)).sum();
    }

    @Override
    public Duration callTime() {
        return Duration.of(callMicros.sum(), ChronoUnit.MICROS);
    }

    @Override
    public long requestsHandled() {
        return handled.sum();
    }

    @Override
    public long requestsFailed() {
        return threw.sum();
    }

    @Override
    public long requestsRefused() {
        return refused.sum();
    }

    @Override
    public int peers() {
        return peers.getAsInt();
    }

    @Override
    public int views(View.Status status) {
        return views.applyAsInt(status);
    }
}
