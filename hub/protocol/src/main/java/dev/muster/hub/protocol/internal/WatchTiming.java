package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;

/** How soon a caller notices that its hub has gone, and comes back. The client keeps to it, and a new hub counts on it. */
public final class WatchTiming {
    /** The timeout for opening a stream, and for each message of a session. */
    public static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(5);

    /** Below the withdrawal delay, so that a caller is back before a provider that left meanwhile has stopped. */
    public static final Duration MAX_RECONNECT_DELAY = Duration.ofSeconds(1);

    /** The time that a returning caller's requests may take on a busy machine. */
    private static final Duration MARGIN = Duration.ofSeconds(2);

    private WatchTiming() {}

    /** How long a stream may be silent before it counts as broken. One keep-alive may be late. */
    public static Duration silenceLimit(Duration keepAlive) {
        return keepAlive.multipliedBy(9).dividedBy(4);
    }

    /** The longest that a caller needs to reach a new hub. It must first give up on a silent stream or a lost answer. */
    public static Duration timeToReturn(Duration keepAlive) {
        return Deadline.longer(silenceLimit(keepAlive), REQUEST_TIMEOUT)
                .plus(MAX_RECONNECT_DELAY)
                .plus(MARGIN);
    }
}
