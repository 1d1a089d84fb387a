package dev.muster.hub.server.internal.node;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Hosts;
import dev.muster.discovery.internal.Json;
import dev.muster.discovery.internal.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.config.Bind;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.config.TlsMode;
import dev.muster.hub.server.internal.registration.BoundedStore;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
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
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import dev.muster.node.runtime.TcpTransport;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The hub's node and its pinned entry. On a hub that runs none, and before the start, this does nothing. */
public final class HubNode {
    private static final Operation<byte[], byte[]> HEARTBEAT = Operation.bytes(Wire.HEARTBEAT_HANDLER);

    private final UUID hubId;
    private final Settings settings;
    private final Bind bind;
    private final HubStore store;
    private final BoundedStore writes;
    private volatile @Nullable Node node;

    public HubNode(UUID hubId, Settings settings, Bind bind, HubStore store, BoundedStore writes) {
        this.bind = bind;
        this.hubId = hubId;
        this.settings = settings;
        this.store = store;
        this.writes = writes;
    }

    public void start() {
        if (bind.port() == Setting.OFF) {
            return;
        }
        TcpTransport.Builder tcp = TcpTransport.builder().bind(bind.address(), bind.port());
        if (bind.mode() == TlsMode.REQUIRED) {
            tcp.mutualTls(bind.tls().context());
        } else if (bind.mode() == TlsMode.ON) {
            tcp.tls(bind.tls().context());
        }
        if (!settings.text(Setting.ADVERTISE).isEmpty()) {
            tcp.advertise(settings.text(Setting.ADVERTISE));
        }
        Node started;
        try {
            started = Node.builder()
                    .transport(tcp.build())
                    .peerLookup(worker -> Optional.ofNullable(store.get(worker))
                            .map(entry -> entry.record().peer()))
                    .start();
        } catch (UncheckedIOException e) {
            throw bind.failed(e);
        }
        node = started;
        StoreRecord own = StoreRecord.builder(started.peerInfo(), UUID.randomUUID(), settings.duration(Setting.TTL_MS))
                .pinned(true)
                .build();
        try {
            if (!(writes.put(own, HubStore.ABSENT) instanceof WriteResult.Applied)) {
                throw new OwnEntryRefused(null);
            }
        } catch (HubException e) {
            throw new OwnEntryRefused(e);
        }
    }

    public Optional<Node> running() {
        return Optional.ofNullable(node);
    }

    /** The node for an extension, which may serve handlers on it only where strangers cannot call them. */
    public Optional<Messenger> messengerFor(String extension) {
        boolean mayServe =
                Hosts.isLoopback(bind.address()) || bind.mode() == TlsMode.REQUIRED || settings.flag(Setting.INSECURE);
        return running().map(running -> mayServe ? running : new CallOnlyMessenger(running, extension, bind.address()));
    }

    public Optional<InstanceId> id() {
        return running().map(running -> running.peerInfo().instanceId());
    }

    /** Only a hub with a node reads addresses, so only it refuses one that is unreadable. */
    public void checkAddress(PeerInfo peer) {
        if (node != null && !peer.address().equals(WorkerAddress.EMPTY)) {
            peer.address().entries();
        }
    }

    boolean canReach(PeerInfo peer) {
        Node running = node;
        return running != null && !peer.address().equals(WorkerAddress.EMPTY) && running.canReach(peer);
    }

    /** Tells the node of an address, which may be a new one for a peer that it knows. */
    public void registered(PeerInfo peer) {
        if (canReach(peer)) {
            requireNonNull(node).peer(peer);
        }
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
            Target target = running.peer(peer).withTimeout(settings.duration(Setting.HEARTBEAT_INTERVAL_MS));
            return Json.parse(target.call(HEARTBEAT, Json.bytes(Json.object("seq", seq, "hub_id", hubId))))
                    .get("ok")
                    .bool();
        } catch (CallException | MalformedException e) {
            throw new HubException(ErrorCode.BAD_GATEWAY, Text.describe(e));
        }
    }

    /** A store that is not live would refuse, and the next hub to open it removes the entry. */
    public void unpin() {
        id().filter(own -> store.continuity() == Continuity.LIVE)
                .map(store::get)
                .ifPresent(own -> writes.remove(own.instanceId(), own.incarnation()));
    }

    public void stop(Duration timeout) throws InterruptedException {
        Node running = node;
        if (running != null) {
            running.shutdown(ShutdownPolicy.timeout(timeout));
        }
    }
}
