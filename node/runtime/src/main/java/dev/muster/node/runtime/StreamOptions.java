package dev.muster.node.runtime;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.node.internal.StreamTerms;
import dev.muster.node.runtime.internal.stream.StreamSettings;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** How a node's streams behave. Immutable. */
public final class StreamOptions {
    private static final Duration SHORTEST_HEARTBEAT = Duration.ofMillis(100);

    private Duration heartbeat = StreamTerms.DEFAULT_HEARTBEAT;
    private int windowItems = 2048;
    private int windowBytes = StreamTerms.DEFAULT_BYTES;
    private Duration anchorLifetime = Duration.ofMinutes(2);
    private Duration ticketLifetime = Duration.ofMinutes(3);
    private Duration sendTimeout = Duration.ofMinutes(5);
    private @Nullable Integer maxStreams;
    private boolean mux = true;

    private StreamOptions() {}

    public static StreamOptions defaults() {
        return new StreamOptions();
    }

    private StreamOptions copy() {
        StreamOptions copy = new StreamOptions();
        copy.heartbeat = heartbeat;
        copy.windowItems = windowItems;
        copy.windowBytes = windowBytes;
        copy.anchorLifetime = anchorLifetime;
        copy.ticketLifetime = ticketLifetime;
        copy.sendTimeout = sendTimeout;
        copy.maxStreams = maxStreams;
        copy.mux = mux;
        return copy;
    }

    /**
     * How often producers must be heard from; 5 s by default, and 100 ms at least. One that misses three is dropped. This
     * node looks as often for the readers and the events' owners that it waits on.
     */
    public StreamOptions withHeartbeat(Duration interval) {
        if (interval.compareTo(SHORTEST_HEARTBEAT) < 0) {
            throw new MalformedException("the heartbeat must be 100 ms at least");
        }
        StreamOptions copy = copy();
        copy.heartbeat = Deadline.shorter(interval, Deadline.FOREVER);
        return copy;
    }

    /** How far a producer may be ahead of its reader here; 2,048 items or 1 MiB by default, whichever comes first. */
    public StreamOptions withWindow(int items, int bytes) {
        if (items < 1 || items > StreamTerms.MAX_CREDIT || bytes < 1) {
            throw new MalformedException("a window has 1 to 65536 items, and at least one byte");
        }
        StreamOptions copy = copy();
        copy.windowItems = items;
        copy.windowBytes = bytes;
        return copy;
    }

    /** How long an anchor waits for a producer, and a ticket to be used; two and three minutes by default. */
    public StreamOptions withLifetimes(Duration anchor, Duration ticket) {
        StreamOptions copy = copy();
        copy.anchorLifetime = Rules.checkNotNegative("the anchor's lifetime", anchor);
        copy.ticketLifetime = Rules.checkNotNegative("the ticket's lifetime", ticket);
        return copy;
    }

    /** How long a send waits for its reader to make room; five minutes by default. */
    public StreamOptions withSendTimeout(Duration timeout) {
        StreamOptions copy = copy();
        copy.sendTimeout = Rules.checkNotNegative("the timeout", timeout);
        return copy;
    }

    /** The most anchors, and the most senders, at once; 65,536 of each by default, or one for each 128 KiB of the node's memory. More are refused. */
    public StreamOptions withMaxStreams(int streams) {
        if (streams < 1) {
            throw new MalformedException("maxStreams must be above zero");
        }
        StreamOptions copy = copy();
        copy.maxStreams = streams;
        return copy;
    }

    /** Has every attach, to or from this node, use a stream transport. Pre-bound streams still share the mux. */
    public StreamOptions withoutMux() {
        StreamOptions copy = copy();
        copy.mux = false;
        return copy;
    }

    StreamSettings settings(int defaultMaxStreams) {
        return new StreamSettings(
                heartbeat,
                windowItems,
                windowBytes,
                anchorLifetime,
                ticketLifetime,
                sendTimeout,
                requireNonNullElse(maxStreams, defaultMaxStreams),
                mux);
    }
}
