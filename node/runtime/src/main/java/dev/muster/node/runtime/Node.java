package dev.muster.node.runtime;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.Registry;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Selection;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.node.Dispatch;
import dev.muster.node.Events;
import dev.muster.node.Handler;
import dev.muster.node.InstanceId;
import dev.muster.node.Messenger;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.Rendezvous;
import dev.muster.node.StreamHandler;
import dev.muster.node.Streams;
import dev.muster.node.Target;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.runtime.internal.NodeLibraries;
import dev.muster.node.runtime.internal.Sweeper;
import dev.muster.node.runtime.internal.call.Targets;
import dev.muster.node.runtime.internal.control.GreetingHandlers;
import dev.muster.node.runtime.internal.control.PeerLossDetector;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.dispatch.Admission;
import dev.muster.node.runtime.internal.dispatch.FrameRouter;
import dev.muster.node.runtime.internal.dispatch.Handlers;
import dev.muster.node.runtime.internal.dispatch.RequestDispatcher;
import dev.muster.node.runtime.internal.event.NodeEvents;
import dev.muster.node.runtime.internal.limits.Limit;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.runtime.internal.mux.Mux;
import dev.muster.node.runtime.internal.observe.NodeCounters;
import dev.muster.node.runtime.internal.observe.TraceRelay;
import dev.muster.node.runtime.internal.peer.Destination;
import dev.muster.node.runtime.internal.peer.LargeBodies;
import dev.muster.node.runtime.internal.peer.LocalPeer;
import dev.muster.node.runtime.internal.peer.PeerTable;
import dev.muster.node.runtime.internal.peer.PendingCalls;
import dev.muster.node.runtime.internal.rendezvous.NodeRendezvous;
import dev.muster.node.runtime.internal.rendezvous.StagedBodies;
import dev.muster.node.runtime.internal.rendezvous.Staging;
import dev.muster.node.runtime.internal.rendezvous.StagingHandlers;
import dev.muster.node.runtime.internal.service.ServiceViews;
import dev.muster.node.runtime.internal.service.Services;
import dev.muster.node.runtime.internal.shutdown.FrozenPeerDetector;
import dev.muster.node.runtime.internal.shutdown.GracefulShutdown;
import dev.muster.node.runtime.internal.shutdown.SendDrain;
import dev.muster.node.runtime.internal.stream.Anchors;
import dev.muster.node.runtime.internal.stream.NodeStreams;
import dev.muster.node.runtime.internal.stream.StreamSettings;
import dev.muster.node.runtime.internal.transport.Transports;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Membership;
import dev.muster.node.spi.StreamTransport;
import dev.muster.node.spi.Tracer;
import dev.muster.node.spi.Transport;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A messaging node: it serves handlers, calls peers and services, and leaves without dropping a request. Thread-safe. Its
 * threads are daemons, and it hooks no signal.
 */
public final class Node implements Messenger, AutoCloseable {
    private final LocalPeer self;
    private final Transports transports;
    private final PendingCalls calls;
    private final PeerTable peers;
    private final Services services;
    private final NodeCounters counters;
    private final Handlers handlers;
    private final Admission admission;
    private final NodeEvents events;
    private final LargeBodies largeBodies;
    private final Rendezvous rendezvous;
    private final NodeStreams streams;
    private final Targets targets;
    private final SendDrain sendDrain;
    private final FrameRouter receiver;
    private final GracefulShutdown shutdown;
    private final Sweeper sweeper = new Sweeper();

    /** Wires the node's parts together, from the lowest layer up. No other class knows them all. */
    private Node(Builder settings) {
        Limits limits = new Limits(Map.copyOf(settings.limits), settings.memoryBytes, settings.transports.size());
        StreamSettings streamSettings = settings.streams.settings(limits.getInt(Limit.STREAMS));
        MonotonicClock clock = settings.clock;
        Registry registry = settings.registry;
        // A shutdown waits on these: for the application's calls and pulls, and for open streams and unpulled payloads.
        AdmissionGate outbound = new AdmissionGate();
        AdmissionGate transfers = new AdmissionGate();

        self = new LocalPeer(
                settings.membership().flatMap(Membership::callerName).orElse(null));
        transports = new Transports(settings.transports, settings.streamTransports);
        calls = new PendingCalls(self.id.workerId(), outbound, this::largeBodies);
        peers = new PeerTable(self, transports, calls, clock, settings.lookup(), limits);
        ServiceViews views =
                registry == null ? null : new ServiceViews(registry, peers, limits.get(Limit.QUEUED_BYTES), clock);
        services =
                new Services(self, registry, views, new Services.Settings(settings.waitsForRegistry, settings.warmUp));
        counters = new NodeCounters(peers.all()::size, services::count);
        handlers = new Handlers(settings.tracer, counters);
        admission = new Admission(handlers, counters);
        GreetingHandlers.install(handlers, self, peers, admission.gate());

        SystemMessenger messenger = new SystemMessenger(self.id, peers, handlers, clock, admission.gate(), transfers);
        PeerLossDetector lossDetector = new PeerLossDetector(peers, clock, streamSettings.heartbeat());
        events = new NodeEvents(messenger, lossDetector, limits.get(Limit.SUBSCRIPTIONS));
        Staging staging = new Staging(messenger, lossDetector, limits, transports.remoteMemory());
        StagingHandlers.install(messenger, staging);
        largeBodies = new StagedBodies(messenger, lossDetector, staging);
        rendezvous = new NodeRendezvous(messenger, staging, outbound);
        Anchors anchors = new Anchors(messenger, streamSettings, transports.forStreams());
        Mux mux = new Mux(messenger, anchors, limits.getInt(Limit.LANE_BYTES));
        streams =
                new NodeStreams(messenger, lossDetector, anchors, mux, transports.forStreams(), streamSettings, limits);
        targets = new Targets(streams, outbound, settings.tracer, counters, clock);

        FrozenPeerDetector frozen = new FrozenPeerDetector(peers, clock);
        sendDrain = new SendDrain(peers, handlers, admission, frozen);
        sendDrain.install();
        shutdown = new GracefulShutdown(
                services, admission, sendDrain, frozen, peers, streams, staging, transfers, outbound, this::stop);
        RequestDispatcher requests = new RequestDispatcher(
                handlers, admission, peers, largeBodies, frozen::heard, sendDrain::admits, limits);
        receiver = new FrameRouter(
                requests,
                calls,
                limits.getInt(Limit.FRAME_BYTES),
                limits.getInt(Limit.CONNECTIONS),
                limits.get(Limit.PARTIAL_FRAME_BYTES));

        sweeper.every(Duration.ofMillis(20), calls::sweep);
        sweeper.every(Duration.ofMillis(100), streams::sweep, mux::sweep, lossDetector::sweep);
        sweeper.every(Duration.ofSeconds(1), staging::sweep, peers::sweep);
        if (views != null) {
            sweeper.every(Duration.ofSeconds(1), views::closeIdle);
        }
    }

    private LargeBodies largeBodies() {
        return largeBodies;
    }

    private void start() {
        self.listensAt(transports.start(receiver, streams::accept));
        sweeper.start();
    }

    private void stop() throws InterruptedException {
        // The events close first, or a wait would blame its event's owner for the connection that this node closes.
        events.close();
        try {
            transports.shutdown();
        } finally {
            sweeper.stop();
            calls.giveUpAll("this node has shut down");
        }
    }

    public static Builder builder() {
        NodeLibraries.require();
        return new Builder();
    }

    @Override
    public PeerInfo peerInfo() {
        return self.info();
    }

    @Override
    public <I, O> void handle(Operation<I, O> operation, Dispatch dispatch, Handler<I, O> handler) {
        handlers.serve(operation, requireNonNull(dispatch), requireNonNull(handler));
    }

    @Override
    public Target peer(PeerInfo peer) {
        peers.learn(peer);
        return targets.to(Destination.peer(peers, peer.workerId(), peer));
    }

    @Override
    public Target peer(WorkerId worker) {
        return targets.to(Destination.peer(peers, worker, null));
    }

    /**
     * Serves an operation whose replies are a stream, which callers open with {@link Target#stream}.
     *
     * @throws IllegalStateException if its name already has a handler
     */
    public <I, O> void handleStream(Operation<I, O> operation, StreamHandler<I, O> handler) {
        handlers.serveStream(operation, requireNonNull(handler), traced -> streams.responder(operation, traced));
    }

    /** For streams whose two ends are set up apart. */
    public Streams streams() {
        return streams;
    }

    public Events events() {
        return events;
    }

    /** For large payloads that are passed by handle. */
    public Rendezvous rendezvous() {
        return rendezvous;
    }

    public NodeStats stats() {
        return counters;
    }

    /** Whether this node has a transport that the peer advertises. Dials nothing. */
    public boolean canReach(PeerInfo peer) {
        return transports.route(peer).isPresent();
    }

    /** Closes the connection to a peer and drops its address. Calls to it that are under way fail. */
    public void forget(InstanceId peer) {
        peers.forget(peer.workerId());
    }

    /** As {@link #serve(String, int, Map)}, with the default weight and no metadata. */
    public Hold serve(String service) {
        return serve(service, Endpoint.DEFAULT_WEIGHT, Map.of());
    }

    /**
     * Lists this node in a service of the registry it joined, until the Hold or the node is closed. Add the handlers first.
     *
     * @throws IllegalStateException if the node joined no registry, is shutting down, or already serves this name
     */
    public Hold serve(String service, int weight, Map<String, String> metadata) {
        return services.serve(service, weight, metadata);
    }

    /**
     * The nodes that serve a name. A call goes to one of them, and on to another only if it was not run. The node stops
     * following a service that it has not called for 5 minutes, and follows it again at the next call.
     */
    public Target service(String service) {
        return service(service, everything -> everything);
    }

    /** As {@link #service(String)}, among the endpoints that {@code narrow} selects. Keep the result, to filter only once. */
    public Target service(String service, UnaryOperator<Selection> narrow) {
        return targets.to(services.destination(service, narrow));
    }

    /**
     * Refuses new requests from now on, as not run, and returns at once. Accepted work and outbound calls go on. Muster peers
     * are told to stop their sends, and those that had left by then still run.
     */
    public void beginDrain() {
        sendDrain.begin();
    }

    /** The requests that have been admitted and whose reply has yet to be written. */
    public int inFlight() {
        return admission.inFlight();
    }

    /**
     * Withdraws from every service, drains, says goodbye, closes the transports and unregisters. When this returns the
     * ports are free. A concurrent or later call waits for the first, and gives its result. An interrupt ends the wait, but
     * not the shutdown. A handler that calls this waits for itself until the deadline.
     *
     * @throws IllegalStateException if a transport failed to shut down; the others were shut down all the same
     */
    public ShutdownReport shutdown(ShutdownPolicy policy) throws InterruptedException {
        return shutdown.run(policy.budget(), policy.awaitsStreams());
    }

    /** Shuts down by the standard policy. An interrupt ends the wait, but not the shutdown. */
    @Override
    public void close() {
        try {
            shutdown(ShutdownPolicy.standard());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Settings for a {@link Node}. Transports rank in the order added: a peer is sent all over the first that it has too. The
     * limits' defaults are the most that they get: each is also a share of {@link #maxMemory}, so that together they fit the heap.
     */
    public static final class Builder {
        private static final int LEAST_FRAME_BYTES = 512 * 1024;
        private static final int LEAST_MEMORY_BYTES = 4 << 20;

        private final List<Transport> transports = new ArrayList<>();
        private final List<StreamTransport> streamTransports = new ArrayList<>();
        private StreamOptions streams = StreamOptions.defaults();
        private @Nullable Registry registry;
        private boolean registers;
        private boolean waitsForRegistry;
        private Duration warmUp = Duration.ZERO;
        private @Nullable Function<WorkerId, Optional<PeerInfo>> lookup;
        private final Map<Limit, Long> limits = new EnumMap<>(Limit.class);
        private long memoryBytes = Runtime.getRuntime().maxMemory();
        private Tracer tracer = new TraceRelay();
        private MonotonicClock clock = MonotonicClock.system();

        private Builder() {}

        /** TCP on a free port of every interface. */
        public Builder tcp() {
            return transport(TcpTransport.builder().build());
        }

        /** TCP on one IP address; port 0 picks a free one. */
        public Builder tcp(String bindAddress, int port) {
            return transport(TcpTransport.builder().bind(bindAddress, port).build());
        }

        /** A Unix domain socket, for peers on this machine. */
        public Builder uds(Path socket) {
            return transport(UdsTransport.builder(socket).build());
        }

        public Builder transport(Transport transport) {
            transports.add(requireNonNull(transport));
            return this;
        }

        /** Adds a way to give each stream a connection, for peers with no mux. See {@link TcpTransport.Builder#buildForStreams}. */
        public Builder streamTransport(StreamTransport transport) {
            streamTransports.add(requireNonNull(transport));
            return this;
        }

        public Builder streams(StreamOptions options) {
            this.streams = requireNonNull(options);
            return this;
        }

        /** The registry of the node's services. If it is a {@link Membership}, the node registers with it as a peer too. */
        public Builder join(Registry registry) {
            this.registry = requireNonNull(registry);
            this.registers = true;
            return this;
        }

        /** As {@link #join}, for a node that only calls: it is not registered, so it needs no token. */
        public Builder discover(Registry registry) {
            join(registry).registers = false;
            return this;
        }

        /** Starts even if the registry is away. The node joins it, and {@link Node#serve} lists the node, once it answers. */
        public Builder waitForRegistry() {
            this.waitsForRegistry = true;
            return this;
        }

        /** Raises the node's weight in each service that it serves over this time, as {@link Hold.Builder#warmUp(Duration)} does. */
        public Builder warmUp(Duration time) {
            this.warmUp = Rules.checkWarmUp(time);
            return this;
        }

        /** Finds peers that have not been in touch, in place of a {@link Membership}. It may block. */
        public Builder peerLookup(Function<WorkerId, Optional<PeerInfo>> lookup) {
            this.lookup = requireNonNull(lookup);
            return this;
        }

        /**
         * The heap that the node may fill, which is all of the JVM's by default, and 4 MiB at least. The limits that are not set are
         * shares of it, and together take about three quarters. Set it if the application needs much of the heap, or has several nodes.
         */
        public Builder maxMemory(long bytes) {
            if (bytes < LEAST_MEMORY_BYTES) {
                throw new MalformedException("maxMemory must be 4 MiB at least, not " + bytes);
            }
            this.memoryBytes = bytes;
            return this;
        }

        /** The requests being served at once, and their bytes; 65,536 and 256 MiB by default. More are refused as not run. */
        public Builder maxInFlight(int requests, long bytes) {
            return limit("maxInFlight", Limit.IN_FLIGHT, requests).limit("maxInFlight", Limit.IN_FLIGHT_BYTES, bytes);
        }

        /** The bytes of requests waiting to be written to one peer; 32 MiB by default. */
        public Builder maxQueuedBytes(long bytes) {
            return limit("maxQueuedBytes", Limit.QUEUED_BYTES, bytes);
        }

        /** The bytes that this node stages at once, and the most that it pulls; 1 GiB by default. One payload has under 2 GiB. */
        public Builder maxStagedBytes(long bytes) {
            return limit("maxStagedBytes", Limit.STAGED_BYTES, bytes);
        }

        /**
         * The largest frame that this node takes, from 512 KiB to the default of 16 MiB. A larger one ends its connection.
         * Peers are not told, so keep stream items, and the requests of Rust peers, under it.
         */
        public Builder maxFrameBytes(int bytes) {
            if (bytes < LEAST_FRAME_BYTES || bytes > Frame.MAX_BYTES) {
                throw new MalformedException("maxFrameBytes must be from 512 KiB to 16 MiB, not " + bytes);
            }
            return limit("maxFrameBytes", Limit.FRAME_BYTES, bytes);
        }

        /**
         * The connections that each transport accepts at once, of which a peer makes up to two; 500,000 by default, or half
         * the process's limit on open files. Beyond it, the oldest that has sent no frame is closed, which may be the new one.
         * Not for UCX.
         */
        public Builder maxConnections(int connections) {
            return limit("maxConnections", Limit.CONNECTIONS, connections);
        }

        /**
         * The bytes that each transport has read and not yet handed over, from unfinished frames and paused connections; 512 MiB
         * by default. Beyond it, the connection that has held its bytes longest is closed. Not for UCX.
         */
        public Builder maxPartialFrameBytes(long bytes) {
            return limit("maxPartialFrameBytes", Limit.PARTIAL_FRAME_BYTES, bytes);
        }

        /** Sees every call and handler. With none, a handler's calls carry on the {@code traceparent} of its request. */
        public Builder tracer(Tracer tracer) {
            this.tracer = requireNonNull(tracer);
            return this;
        }

        /** The clock of deadlines, lifetimes and heartbeats. */
        public Builder clock(MonotonicClock clock) {
            this.clock = requireNonNull(clock);
            return this;
        }

        private Optional<Membership> membership() {
            return registry instanceof Membership membership ? Optional.of(membership) : Optional.empty();
        }

        private @Nullable Function<WorkerId, Optional<PeerInfo>> lookup() {
            return lookup == null && registry instanceof Membership membership ? membership::findPeer : lookup;
        }

        private Builder limit(String name, Limit limit, long value) {
            if (value < 1) {
                throw new MalformedException(name + " must be above zero");
            }
            limits.put(limit, value);
            return this;
        }

        /**
         * Listens, and joins the registry. If either fails, what was started is stopped.
         *
         * @throws UncheckedIOException if a transport cannot listen
         * @throws RegistryException if the registry does not take the node, unless {@link #waitForRegistry()} was set
         */
        public Node start() {
            Node node = new Node(this);
            try {
                node.start();
                if (registers) {
                    node.services.join(node);
                }
            } catch (RuntimeException | Error failure) {
                try (node) {
                    throw failure;
                }
            }
            return node;
        }
    }
}
