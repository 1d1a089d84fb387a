package dev.muster.hub.server.internal.callers;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One who follows a service, as an operator sees it.
 *
 * @param protocol {@link #SESSION}, {@link #WATCH}, or a frontend's
 * @param forgottenIn null while it is connected
 */
public record Follower(
        String name, String protocol, State state, @Nullable Duration forgottenIn) {
    public static final String SESSION = "session";
    public static final String WATCH = "watch";

    /** Those that need an operator most come first. */
    public enum State {
        SILENT,
        AWAY,
        RECONNECTING,
        /** It has no lasting connection, and has lately read the list. */
        POLLING,
        CONNECTED
    }
}
