package dev.muster.hub.server;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.protocol.internal.Tokens;
import dev.muster.hub.server.internal.HubOptions;
import dev.muster.hub.server.internal.Launcher;
import dev.muster.hub.server.internal.RunningHub;
import dev.muster.hub.server.internal.config.AccessRule;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.node.PeerInfo;
import dev.muster.node.spi.Transport;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A running hub. Its threads are daemons, so a program that only serves calls {@link #runUntilSignal()}. */
public final class Hub implements AutoCloseable {
    private final RunningHub running;

    private Hub(RunningHub running) {
        this.running = running;
    }

    /** Nothing is checked or bound until {@link Builder#serve()}. */
    public static Builder builder(HubConfig config) {
        return new Builder(config);
    }

    /** New at each start, unless the hub is on the disk store and has no extension. */
    public UUID id() {
        return running.id();
    }

    /** Where the hub answers lookups and watches. */
    public InetSocketAddress publicAddress() {
        return running.publicAddress();
    }

    /** Where the hub also takes registrations. */
    public InetSocketAddress controlAddress() {
        return running.controlAddress();
    }

    /** Where each frontend that has a port listens, by its protocol: {@code consul}, {@code dns}, {@code eureka} or {@code xds}. */
    public Map<String, InetSocketAddress> frontendAddresses() {
        return running.frontendAddresses();
    }

    /** The hub's own node; empty if it runs none. */
    public Optional<PeerInfo> node() {
        return running.node();
    }

    /** The URI by which a program on this machine reaches the hub. */
    public String uri() {
        return running.uri();
    }

    /** The public listener as a program on this machine reaches it: {@code http} or {@code https}, with no path. */
    public URI publicUrl() {
        return running.publicUrl();
    }

    /** As {@link #publicUrl()}, for the control listener. */
    public URI controlUrl() {
        return running.controlUrl();
    }

    /** Asks the hub to stop, and returns at once. Harmless when repeated. */
    public void beginShutdown() {
        running.beginShutdown();
    }

    /** Waits for the hub to stop, because it was asked to or lost its store. Returns false if the timeout passes first. */
    public boolean awaitStopped(Duration timeout) throws InterruptedException {
        return running.awaitStopped(timeout);
    }

    /**
     * Blocks until the hub stops, and stops it in order when the JVM is asked to exit, as by SIGTERM or Ctrl-C. If the hub runs
     * out of memory from now on, the JVM exits at once with status 3. Without this call, such a hub only stops.
     */
    public void runUntilSignal() throws InterruptedException {
        running.haltOnOutOfMemory();
        Runtime.getRuntime().addShutdownHook(new Thread(this::close, "muster-hub-signal"));
        awaitStopped(Deadline.FOREVER);
    }

    /**
     * Stops the hub and waits until its ports are free. Each step of the stop has a timeout. An interrupt ends the wait,
     * but not the stop.
     */
    @Override
    public void close() {
        beginShutdown();
        try {
            awaitStopped(Deadline.FOREVER);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** What a hub is made of. */
    public static final class Builder {
        private final HubConfig config;
        private final List<Bundle> bundles = new ArrayList<>();
        private final List<Extension<?, ?>> extensions = new ArrayList<>();
        private final List<Supplier<Transport>> transports = new ArrayList<>();
        private @Nullable HubStore store;
        private @Nullable String token;
        private final List<AccessRule> access = new ArrayList<>();
        private MonotonicClock clock = MonotonicClock.system();

        private Builder(HubConfig config) {
            this.config = requireNonNull(config);
        }

        /** The store, in place of the config's. The hub closes it on stopping, but not if it fails to start. */
        public Builder store(HubStore store) {
            this.store = requireNonNull(store);
            return this;
        }

        /** Adds a bundle. Those that it requires must be added too. */
        public Builder bundle(Bundle bundle) {
            bundles.add(requireNonNull(bundle));
            return this;
        }

        /** Adds an extension that belongs to no bundle. */
        public Builder extension(Extension<?, ?> extension) {
            extensions.add(requireNonNull(extension));
            return this;
        }

        /**
         * Gives the hub's node a transport beside the TCP and the Unix socket of its config, by which it probes the peers that
         * have no TCP. The supplier makes a new one each time, as {@code QuicTransport.builder()::build} does.
         */
        public Builder nodeTransport(Supplier<Transport> transport) {
            transports.add(requireNonNull(transport));
            return this;
        }

        /** The bearer token that guards the control routes, in place of the config's {@code token_file}. */
        public Builder token(String token) {
            this.token = Tokens.check(token);
            return this;
        }

        /** A further token, which may register only in the services that match a pattern, where {@code *} is any text. */
        public Builder allowToken(String token, List<String> services) {
            access.add(AccessRule.ofToken(token, services));
            return this;
        }

        /** As {@link #allowToken(String, List)}, and only in the namespaces that match a pattern. */
        public Builder allowToken(String token, List<String> services, List<String> namespaces) {
            access.add(AccessRule.ofToken(token, services).with(namespaces, false));
            return this;
        }

        /** A further token, which may set rules but not register, in the namespaces that match a pattern. */
        public Builder allowOperator(String token, List<String> namespaces) {
            access.add(AccessRule.ofToken(token, List.of()).with(namespaces, true));
            return this;
        }

        /** As {@link #allowToken(String, List)}, for a client certificate with a URI or DNS name that matches {@code identity}. */
        public Builder allowIdentity(String identity, List<String> services) {
            access.add(AccessRule.ofIdentity(identity, services));
            return this;
        }

        /** The clock that times TTLs, cordons, checks, the warm-up and session graces. A jump of any but the system's is not a pause. */
        public Builder clock(MonotonicClock clock) {
            this.clock = requireNonNull(clock);
            return this;
        }

        /**
         * Starts the hub, and returns once it takes registrations. A standby first waits here for its store, and a member for its cluster. An
         * interrupt ends that wait; any later, the start runs to its end and the hub then stops in order.
         *
         * @throws MalformedException if the config or the graph of extensions is wrong; no port was bound
         * @throws HubStartException if a later step failed
         */
        public Hub serve() {
            HubOptions options = new HubOptions(
                    config.settings(),
                    List.copyOf(bundles),
                    List.copyOf(extensions),
                    List.copyOf(transports),
                    store,
                    token,
                    List.copyOf(access),
                    clock);
            return new Hub(Launcher.start(options));
        }
    }
}
