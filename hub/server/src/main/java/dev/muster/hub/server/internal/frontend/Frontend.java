package dev.muster.hub.server.internal.frontend;

import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.http.Route;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;

/** One foreign protocol, on a port of its own. */
public interface Frontend {
    /** The hub finds these with {@link java.util.ServiceLoader}, and only if a frontend has a port. */
    interface Provider {
        /** The word before {@code _port} in its setting. */
        String protocol();

        boolean takesRegistrations();

        /** How long its providers need to register with a hub that has lost them. */
        default Duration timeToReturn() {
            return Duration.ZERO;
        }

        /** How long its callers may go on using a list; zero if they say when they have let go. */
        default Duration cache(Settings settings) {
            return Duration.ZERO;
        }

        /** Binds the port. Until the hub has started, {@link ReadGate} refuses reads, and an HTTP listener everything. */
        Frontend start(FrontendHub hub, ListenerConfig listener) throws InterruptedException;
    }

    InetSocketAddress address();

    /** For the metrics. */
    default List<Route> routes() {
        return List.of();
    }

    /** One thread calls this ten times a second, so it must not block. A hub that leads is the one to run checks. */
    default void tick(boolean leads) {}

    /** Answers or ends what waits, and frees all but an HTTP listener, which the hub closes with its own. */
    void stop() throws InterruptedException;
}
