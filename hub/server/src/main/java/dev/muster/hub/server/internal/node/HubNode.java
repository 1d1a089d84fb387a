package dev.muster.hub.server.internal.node;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.net.OpenFiles;
import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.HubStartException;
import dev.muster.hub.server.internal.cluster.ReplicatedStore;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.hub.server.spi.WriteResult;
import dev.muster.node.CallException;
import dev.muster.node.InstanceId;
import dev.muster.node.Messenger;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.Target;
import dev.muster.node.WorkerAddress;
import dev.muster.node.internal.Peers;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The hub's node and its pinned entry. On a hub that runs none, and before the start, this does nothing. */
public final class HubNode {
    private static final Logger LOG = LoggerFactory.getLogger(HubNode.class);
    private static final Operation<byte[], byte[]> HEARTBEAT = Operation.bytes(Wire.HEARTBEAT_HANDLER);

    private final Supplier<UUID> hubId;
    private final Settings settings;
    private final NodeTransports transports;
    private final HubStore store;
    private final TimedStore writes;
    private final LogThrottle unreachable = new LogThrottle();
    private volatile @Nullable Node node;
    private volatile @Nullable PrivateSocket socket;

    public HubNode(
            Supplier<UUID> hubId, Settings settings, NodeTransports transports, HubStore store, TimedStore writes) {
        this.transports = transports;
        this.hubId = hubId;
        this.settings = settings;
        this.store = store;
        this.writes = writes;
    }

    public void start() {
        if (transports.isOff()) {
            return;
        }
        Node started;
        try {
            started = transports.wantsPrivateSocket() ? listenWithPrivateSocket() : listen(Optional.empty());
        } catch (UncheckedIOException e) {
            throw transports.hasOthers()
                    ? new HubStartException("the hub's node failed to start: " + Text.describe(e), e)
                    : transports.tcp().failed(e);
        }
        node = started;
        StoreRecord own = StoreRecord.builder(started.peerInfo(), UUID.randomUUID(), settings.get(Setting.TTL))
                .pinned(true)
                .build();
        try {
            WriteResult result = writes.put(own, HubStore.ABSENT, ReplicatedStore.ANY_POSITION);
            // A cluster's store goes on trying, so a member that has lost its majority meanwhile only has to wait.
            if (!(result instanceof WriteResult.Applied) && !writes.isClustered()) {
                throw new OwnEntryRefused(null);
            }
        } catch (HubException e) {
            throw new OwnEntryRefused(e);
        }
    }

    /** The config did not ask for this socket, so the hub starts without it if it cannot be made. */
    private Node listenWithPrivateSocket() {
        try {
            PrivateSocket created = PrivateSocket.create();
            socket = created;
            return listen(Optional.of(created.path()));
        } catch (IOException | UncheckedIOException e) {
            Node without = listen(Optional.empty());
            LOG.info("The hub's node has no Unix socket ({}); node_socket gives it one", Text.describe(e));
            return without;
        }
    }

    private Node listen(Optional<Path> privateSocket) {
        long heapBytes = Runtime.getRuntime().maxMemory();
        // The node mostly probes, which takes one connection from each peer and little memory.
        Node.Builder builder = Node.builder()
                .maxMemory(Math.max(4 << 20, heapBytes / 16))
                .maxConnections(Math.clamp(Math.min(heapBytes / (32 << 10), OpenFiles.limit() / 2), 1, 500_000))
                .peerLookup(worker -> Optional.ofNullable(store.get(worker))
                        .map(entry -> entry.record().peer()));
        transports.build(privateSocket).forEach(builder::transport);
        return builder.start();
    }

    public Optional<Node> running() {
        return Optional.ofNullable(node);
    }

    /** The node for an extension, which may serve handlers on it only where strangers cannot call them. */
    public Optional<Messenger> messengerFor(String extension) {
        return running()
                .map(running -> transports
                        .exposure()
                        .<Messenger>map(exposure -> new CallOnlyMessenger(running, extension, exposure))
                        .orElse(running));
    }

    public Optional<InstanceId> id() {
        return running().map(running -> running.peerInfo().instanceId());
    }

    /** Only a hub with a node reads addresses, so only it refuses one that is unreadable. */
    public void checkAddress(WorkerAddress address) {
        if (node != null && !address.equals(WorkerAddress.EMPTY)) {
            address.entries();
        }
    }

    boolean canReach(StoreRecord record) {
        Node running = node;
        return running != null && record.address().isPresent() && running.canReach(record.peer());
    }

    /** Whether a Unix socket is all that the hub shares with a peer that it {@linkplain #canReach can reach}. */
    boolean sharesOnlySocket(PeerInfo peer) {
        Map<String, byte[]> others = new HashMap<>(peer.address().entries());
        return others.remove(NodeTransports.SOCKET_KEY) != null
                && (others.isEmpty()
                        || !requireNonNull(node).canReach(PeerInfo.of(peer.instanceId(), WorkerAddress.of(others))));
    }

    /** Tells the node of an address, which may be a new one for a peer that it knows. */
    public void registered(StoreRecord record) {
        Node running = node;
        if (running == null || record.address().isEmpty()) {
            return;
        }
        PeerInfo peer = record.peer();
        if (running.canReach(peer)) {
            running.peer(peer);
        } else {
            LOG.atLevel(unreachable.level())
                    .log(
                            "{} will not be probed, and expires unless it sends HTTP heartbeats, which Rust peers do not: {}",
                            peer.instanceId(),
                            whyUnreachable(running.peerInfo(), peer));
        }
    }

    private static String whyUnreachable(PeerInfo hub, PeerInfo peer) {
        boolean lacksSocket = peer.address().entries().containsKey(NodeTransports.SOCKET_KEY)
                && !hub.address().entries().containsKey(NodeTransports.SOCKET_KEY);
        return Peers.whyUnreachable(hub, peer) + (lacksSocket ? "; node_socket gives the hub a Unix socket" : "");
    }

    /** A late delivery must not disconnect the registration that replaced this incarnation. */
    public void removed(InstanceId owner, long incarnation) {
        Node running = node;
        StoreEntry current = store.get(owner);
        if (running != null && (current == null || current.incarnation() <= incarnation)) {
            running.forget(owner);
        }
    }

    /**
     * Sends one heartbeat, and returns whether the peer says that it holds its registration.
     *
     * @throws HubException if it gave no answer within one interval
     */
    public boolean probe(PeerInfo peer, long seq) {
        Node running = node;
        if (running == null) {
            throw new HubException(ErrorCode.INTERNAL, "this hub runs no node, so it cannot probe");
        }
        try {
            Target target = running.peer(peer).withTimeout(settings.get(Setting.HEARTBEAT_INTERVAL));
            return Json.parse(target.call(HEARTBEAT, Json.bytes(Json.object("seq", seq, "hub_id", hubId.get()))))
                    .get("ok")
                    .bool();
        } catch (CallException | MalformedException e) {
            throw new HubException(ErrorCode.BAD_GATEWAY, Text.describe(e));
        }
    }

    /** Removes the hub's own entry. If the store is not live, that is left to the next hub that opens it. */
    public void unpin() {
        id().filter(own -> store.continuity() == Continuity.LIVE)
                .map(store::get)
                .ifPresent(own -> writes.remove(own.instanceId(), own.incarnation(), RemovalCause.WITHDREW));
    }

    public void stop(Duration timeout) throws InterruptedException {
        Node running = node;
        try {
            if (running != null) {
                running.shutdown(ShutdownPolicy.timeout(timeout));
            }
        } finally {
            Optional.ofNullable(socket).ifPresent(PrivateSocket::delete);
        }
    }
}
