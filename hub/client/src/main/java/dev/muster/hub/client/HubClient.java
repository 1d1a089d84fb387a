package dev.muster.hub.client;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.Registry;
import dev.muster.discovery.RegistryException;
import dev.muster.discovery.Update;
import dev.muster.discovery.Watcher;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.http.HttpDialer;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.registry.RegistryQueues;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.discovery.spi.ViewCache;
import dev.muster.hub.client.internal.ExtensionCalls;
import dev.muster.hub.client.internal.http.HttpCalls;
import dev.muster.hub.client.internal.http.HubConnection;
import dev.muster.hub.client.internal.http.HubRequest;
import dev.muster.hub.client.internal.http.HubUri;
import dev.muster.hub.client.internal.http.SharedLimiter;
import dev.muster.hub.client.internal.registration.EndpointRegistrar;
import dev.muster.hub.client.internal.registration.LocalPeer;
import dev.muster.hub.client.internal.registration.MembershipRegistrar;
import dev.muster.hub.client.internal.watch.InstanceStream;
import dev.muster.hub.client.internal.watch.WatchSession;
import dev.muster.hub.protocol.ClusterStatus;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.HubInfo;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.hub.protocol.internal.ClusterBody;
import dev.muster.hub.protocol.internal.HubInfoBody;
import dev.muster.hub.protocol.internal.HubStatusBody;
import dev.muster.hub.protocol.internal.Members;
import dev.muster.hub.protocol.internal.MembershipBody;
import dev.muster.hub.protocol.internal.Tokens;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.node.InstanceId;
import dev.muster.node.Messenger;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.Peers;
import dev.muster.node.spi.Membership;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A connection to a hub: the {@code hub://} {@link Registry}, and besides that one peer's registration, which it renews and
 * recovers by itself. Thread-safe.
 *
 * <p>An error that the hub answers is a {@link HubException}; any other failure is a plain {@link RegistryException}.
 */
public final class HubClient implements Registry, Membership {
    private final HubConnection hub;
    private final EndpointRegistrar endpoints;
    private final WatchSession session;
    private final LocalPeer peer;
    private final MembershipRegistrar memberships;
    private final Map<String, String> nodeExtensions;
    private final String callerName;
    private final Optional<ViewCache> viewCache;

    private HubClient(Builder builder) {
        hub = new HubConnection(builder.uri, builder.http(), SharedLimiter.of(builder.http));
        endpoints = new EndpointRegistrar(hub);
        session = new WatchSession(hub, builder.name);
        peer = new LocalPeer(hub);
        memberships = new MembershipRegistrar(hub, peer);
        nodeExtensions = Map.copyOf(builder.nodeExtensions);
        callerName = builder.name;
        viewCache = builder.uri.viewCache();
        RegistryQueues.create(this, hub.threadsFor(SharedLimiter.Lane.REGISTRATIONS));
    }

    /** A client for {@code hub://HOST[:PORT][,...][/NAMESPACE][?PARAMETERS]}. Sends nothing yet. */
    public static HubClient connect(String uri) {
        return builder(uri).connect();
    }

    /** As {@link #connect(String)}, with options. */
    public static Builder builder(String uri) {
        return builder(RegistryUri.parse(uri));
    }

    /** As {@link #builder(String)}, for a URI that is already parsed. */
    public static Builder builder(RegistryUri uri) {
        return new Builder(uri);
    }

    @Override
    public Lease register(String service, Endpoint endpoint, Duration ttl) {
        return endpoints.register(service, endpoint, ttl);
    }

    /** As {@link #register(PeerInfo, Map)}, opting into no extension. */
    public void register(PeerInfo self) {
        register(self, Map.of());
    }

    /**
     * Registers this process as a peer, or replaces its registration, and keeps it registered from then on. If this fails,
     * the client goes on keeping the registration it had, if any.
     *
     * @param extensions the JSON payload for each extension to opt into, by name
     * @throws MalformedException if a payload is not JSON, or is for the built-in {@code services}, which {@link #serve} sets
     * @throws IllegalStateException if the client holds the registration of another instance
     */
    public void register(PeerInfo self, Map<String, String> extensions) {
        peer.register(self, extensions);
    }

    @Override
    public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
        return endpoints.registerIfAbsent(service, endpoint, ttl);
    }

    @Override
    public void renew(Lease lease) {
        endpoints.renew(lease);
    }

    @Override
    public Set<Lease> renewTogether(List<Lease> leases) {
        return endpoints.renewTogether(leases);
    }

    @Override
    public Optional<String> cordonOf(Lease lease) {
        return endpoints.cordonOf(lease);
    }

    @Override
    public Lease update(Lease lease, Endpoint endpoint) {
        return endpoints.update(lease, endpoint);
    }

    @Override
    public void deregister(Lease lease) {
        endpoints.deregister(lease);
    }

    @Override
    public Withdrawal withdraw(Lease lease, Duration timeout) {
        return endpoints.withdraw(lease, timeout);
    }

    @Override
    public Registrar.Subscription onRestart(Runnable listener) {
        return hub.restarts().listen(listener);
    }

    @Override
    public Update resolve(String service) {
        return hub.get(Wire.path(Wire.ENDPOINTS, Rules.checkService(service)), DiscoveryJson::readUpdate);
    }

    /** All of a client's watchers share one stream from the hub. */
    @Override
    public Watcher watch(String service) {
        return session.watch(Rules.checkService(service));
    }

    @Override
    public Optional<ViewCache> viewCache() {
        return viewCache;
    }

    @Override
    public List<String> services() {
        return hub.get(Wire.SERVICES, json -> json.get("services").list(name -> name.parsed(Rules::checkService)));
    }

    /** Asks the hub for its id and its extensions. */
    public HubInfo info() {
        return hub.get(Wire.HUB, HubInfoBody::read);
    }

    /** Asks the hub for its state and its counts. */
    public HubStatus status() {
        return hub.get(Wire.STATUS, HubStatusBody::read);
    }

    /** Cordons, splits, static endpoints, callers and the history, in this client's namespace. */
    public Operator operator() {
        return new Operator(hub);
    }

    /** Asks a hub on the disk store for the members of its cluster. */
    public ClusterStatus cluster() {
        return hub.get(Wire.CLUSTER, ClusterBody::read);
    }

    /**
     * Adds a hub that waits to join, and returns once it has caught up. Needs a token for every service, if the hub has tokens.
     *
     * @param address of its cluster port, as {@code HOST:PORT}
     */
    public ClusterStatus addMember(String name, String address) {
        Object body = Json.object(
                "name",
                Members.checkName(name),
                "address",
                Members.parseAddress(address).address());
        return hub.send(HubRequest.toControl("POST", Wire.MEMBERS).withBody(body), ClusterBody::read);
    }

    /** Removes a member, which then stops if it is running. Needs what {@link #addMember} does. */
    public ClusterStatus removeMember(String name) {
        return hub.send(
                HubRequest.toControl("DELETE", Wire.path(Wire.MEMBER, Members.checkName(name)))
                        .once(),
                ClusterBody::read);
    }

    /** The registrations and rules of a hub on the disk store, as a file for its {@code restore} setting. Needs what {@link #addMember} does. */
    public byte[] backup() {
        return hub.download(HubRequest.toControl("GET", Wire.BACKUP));
    }

    /** Registers a node as this client's peer, with the handler that answers the hub's probes. A node calls this itself. */
    @Override
    public void join(Messenger node) {
        peer.join(node, nodeExtensions);
    }

    @Override
    public void joinInBackground(Messenger node) {
        peer.joinInBackground(node, nodeExtensions);
    }

    @Override
    public Registrar memberships() {
        return memberships;
    }

    @Override
    public Optional<String> callerName() {
        return Optional.of(callerName);
    }

    @Override
    public boolean isWatchLimit(Throwable failure) {
        return failure instanceof HubException refusal && Wire.hasReason(refusal, Wire.REASON_LIMIT);
    }

    @Override
    public void leave() {
        peer.leave();
    }

    /** Empty if the hub knows no such peer. A hub that cannot be asked throws. */
    public Optional<PeerInfo> findPeer(InstanceId instance) {
        return findPeer(Wire.path(Wire.PEER_BY_INSTANCE, instance));
    }

    /** As {@link #findPeer(InstanceId)}. */
    @Override
    public Optional<PeerInfo> findPeer(WorkerId worker) {
        return findPeer(Wire.path(Wire.PEER_BY_WORKER, worker));
    }

    private Optional<PeerInfo> findPeer(String path) {
        try {
            return Optional.of(hub.get(path, json -> Peers.read(json.get("peer"))));
        } catch (HubException e) {
            if (e.code() == ErrorCode.NOT_FOUND) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** Every registered peer, in no order. Needs the hub's token, if it has one. */
    public List<PeerInfo> peers() {
        return hub.send(
                HubRequest.toControl("GET", Wire.INSTANCES),
                json -> json.get("instances").list(instance -> Peers.read(instance.get("peer"))));
    }

    /** The instances that serve a name, sorted. Unlike {@link #resolve}, this works on a Rust hub too. */
    public List<InstanceId> instances(String service) {
        return hub.get(
                Wire.path(Wire.SERVICE, Rules.checkService(service)),
                json -> json.get("instances").list(Peers::readId));
    }

    /** Follows the instances that serve a name. Unlike {@link #watch}, this works on a Rust hub too. */
    public InstanceWatcher watchInstances(String service) {
        return new InstanceStream(hub, Rules.checkService(service));
    }

    /** Whether the client holds a peer registration that the hub has not refused since. */
    public boolean isRegistered() {
        return peer.isRegistered();
    }

    /** Ends the peer registration, if there is one. If this fails the client still holds it, so it can be tried again. */
    public void unregister() {
        peer.unregister(hub.timeout());
    }

    /**
     * Lists the registered peer under a service name until the guard is closed. Every later registration carries the name.
     * A request that the hub does not answer is repeated in the background.
     *
     * @throws IllegalStateException if the name already has a guard
     * @throws HubException if the hub refuses the client's token, or one more service for this peer
     */
    public ServiceGuard serve(String service) {
        return peer.serve(Rules.checkService(service), MembershipBody.DEFAULT);
    }

    /** Sends the changes to the served names that the hub has not confirmed, and throws if it does not confirm them now. */
    public void syncServices() {
        peer.syncServices();
    }

    /** The routes of one of the hub's extensions. */
    public ExtensionClient extension(String name) {
        return new ExtensionCalls(hub, peer, Wire.checkExtensionName("extension", name));
    }

    /** Also ends the peer registration, if the hub answers within a few seconds; otherwise its TTL does. */
    @Override
    public void close() {
        peer.close();
        session.close();
        hub.close();
    }

    /** Settings for a {@link HubClient}. Each overrides the URI's parameter for it. */
    public static final class Builder {
        private final HubUri uri;
        private final Map<String, String> nodeExtensions = new HashMap<>();
        private @Nullable String token;
        private @Nullable Path tokenFile;
        private String name;
        private @Nullable HttpClient http;
        private @Nullable SSLContext tls;
        private Duration timeout = Duration.ofSeconds(60);

        private Builder(RegistryUri uri) {
            this.uri = HubUri.of(uri);
            this.tokenFile = this.uri.tokenFile();
            this.name = Wire.checkCaller(requireNonNullElse(
                    this.uri.name(), "pid " + ProcessHandle.current().pid()));
        }

        /** The hub's bearer token. The public listener is shown it only if it asks. */
        public Builder token(String token) {
            this.token = Tokens.check(token);
            this.tokenFile = null;
            return this;
        }

        /** As {@link #token}, from a file that is read again when it changes. Of the two, the later call counts. */
        public Builder tokenFile(Path file) {
            this.tokenFile = requireNonNull(file);
            return this;
        }

        /** What a withdrawal that is not confirmed calls this client; its process id by default. */
        public Builder name(String name) {
            this.name = Wire.checkCaller(name);
            return this;
        }

        /** Has the node that joins this client opt into an extension, with this JSON as its payload. */
        public Builder optInto(String extension, String json) {
            nodeExtensions.put(LocalPeer.checkOptIn(extension), Json.parse(json).toJson());
            return this;
        }

        /** Speaks TLS with this context, in place of the URI's files. */
        public Builder tls(SSLContext context) {
            this.tls = requireNonNull(context);
            return this;
        }

        /**
         * An HTTP client to share, which stays open when this client closes. For TLS, it brings its own context. Before JDK
         * 24, one that has an authenticator cannot carry a token.
         */
        public Builder httpClient(HttpClient http) {
            this.http = requireNonNull(http);
            return this;
        }

        /** The longest wait for one answer; 60 s by default. Lookups and renewals give up sooner. */
        public Builder timeout(Duration timeout) {
            if (timeout.isNegative() || timeout.isZero()) {
                throw new MalformedException("the timeout must be above zero");
            }
            this.timeout = timeout;
            return this;
        }

        /** Sends nothing yet, so the hub need not be up. */
        public HubClient connect() {
            return new HubClient(this);
        }

        private @Nullable Supplier<String> bearer() {
            if (tokenFile != null) {
                Supplier<List<String>> tokens = Tokens.open(tokenFile);
                return () -> tokens.get().get(0);
            }
            String fixed = token;
            return fixed == null ? null : () -> fixed;
        }

        private HttpCalls http() {
            if (http != null && tls != null) {
                throw new MalformedException("give the TLS context to the shared HTTP client, and tls=true to the URI");
            }
            Supplier<String> bearer = bearer();
            if (bearer != null
                    && http != null
                    && http.authenticator().isPresent()
                    && Runtime.version().feature() < 24) {
                throw new MalformedException(
                        "before JDK 24, an HTTP client with an authenticator drops the token: share one that has none");
            }
            HttpDialer dialer = tls != null
                    ? HttpDialer.withContext(tls, HttpCalls.CONNECT_TIMEOUT)
                    : HttpDialer.of(http, uri.tls(), HttpCalls.CONNECT_TIMEOUT);
            return new HttpCalls(dialer, bearer, timeout, uri.namespace());
        }
    }
}
