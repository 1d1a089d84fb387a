package dev.muster.hub.server.internal.http;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.config.ListenerConfig;
import java.net.InetSocketAddress;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One HTTP listener, with all that its connections use. */
final class Listener {
    final ListenerConfig config;
    final Dialect dialect;
    final BrowserGuard guard;
    final Access access;
    final RequestBodies bodies;
    final Workers workers;
    final EventStreams streams;

    /** Whether lookups and watches wait for their turn, so that no crowd of them holds up a renewal. */
    final boolean readsTakeTurns;

    volatile int port;

    /** Null until the hub has any routes. */
    volatile @Nullable Router router;

    /** Whether a request that the router has no route for may have one once the hub has started. */
    volatile boolean starting = true;

    /** Whether another hub of the cluster may be ready while this one is not. */
    volatile BooleanSupplier othersMayServe = () -> false;

    Listener(
            ListenerConfig config,
            Dialect dialect,
            BrowserGuard guard,
            boolean readsTakeTurns,
            Access access,
            RequestBodies bodies,
            Workers workers,
            EventStreams streams) {
        this.config = config;
        this.dialect = dialect;
        this.guard = guard;
        this.readsTakeTurns = readsTakeTurns;
        this.access = access;
        this.bodies = bodies;
        this.workers = workers;
        this.streams = streams;
    }

    InetSocketAddress address() {
        return new InetSocketAddress(Hosts.literal(config.address()).orElseThrow(), port);
    }
}
