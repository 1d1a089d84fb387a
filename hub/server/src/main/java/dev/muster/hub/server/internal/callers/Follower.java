package dev.muster.hub.server.internal.callers;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * One who follows a service, as an operator sees it.
 *
 * @param acknowledges whether it says when it has let go
 * @param forgottenIn null while it is connected
 */
public record Follower(
        String name,
        boolean acknowledges,
        State state,
        @Nullable Duration forgottenIn) {
    /** Those that need an operator most come first. */
    public enum State {
        SILENT,
        AWAY,
        RECONNECTING,
        CONNECTED
    }
}
