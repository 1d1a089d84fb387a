package dev.muster.node.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Converts a peer to and from JSON, and to and from an endpoint of a service. */
public final class Peers {
    private static final List<String> IP_TRANSPORTS = List.of("tcp", "grpc", "zmq", "quic");

    /** In base64 this leaves a quarter of the metadata limit free. For a longer address, see {@link ListedPeer}. */
    static final int MAX_LISTED_ADDRESS_BYTES = 4608;

    private Peers() {}

    public static Map<String, @Nullable Object> tree(PeerInfo peer) {
        List<Integer> bytes = new ArrayList<>();
        for (byte b : peer.address().toBytes()) {
            bytes.add(Byte.toUnsignedInt(b));
        }
        return Json.object("instance_id", peer.instanceId(), "worker_address", bytes);
    }

    public static PeerInfo read(JsonValue json) {
        InstanceId id = readId(json.get("instance_id"));
        ByteArrayOutputStream address = new ByteArrayOutputStream();
        json.get("worker_address").list(b -> (int) b.longValue(0, 255)).forEach(address::write);
        return PeerInfo.of(id, WorkerAddress.fromBytes(address.toByteArray()));
    }

    public static InstanceId readId(JsonValue json) {
        return InstanceId.of(Uuids.read(json));
    }

    /** The endpoint of a peer that gave only a service name. Its port is 0 if the address names no IP port. */
    public static Endpoint endpoint(PeerInfo peer) {
        Endpoint endpoint = dialable(peer.address())
                .orElseGet(() -> Endpoint.of("localhost", 0))
                .withId(peer.instanceId().toString());
        byte[] address = peer.address().toBytes();
        return address.length > MAX_LISTED_ADDRESS_BYTES
                ? endpoint
                : endpoint.withMetadata(Rules.PEER_KEY, Base64.getEncoder().encodeToString(address));
    }

    /** The peer behind an endpoint; empty if the endpoint does not carry one. */
    public static Optional<PeerInfo> of(Endpoint endpoint) {
        try {
            return Optional.ofNullable(endpoint.metadata().get(Rules.PEER_KEY))
                    .map(address -> WorkerAddress.fromBytes(Base64.getDecoder().decode(address)))
                    .map(address -> PeerInfo.of(InstanceId.parse(endpoint.id()), address));
        } catch (IllegalArgumentException unreadable) {
            return Optional.empty();
        }
    }

    /** A peer's {@linkplain #endpoint bare endpoint}, with a weight and metadata of its choosing. */
    public static Endpoint listed(Endpoint bare, int weight, Map<String, String> metadata) {
        Map<String, String> all = new HashMap<>(metadata);
        all.remove(Rules.PEER_KEY);
        all.putAll(bare.metadata());
        return bare.withWeight(weight).withMetadata(all);
    }

    /** The addresses in an IP transport's entry that a peer could dial. An unreadable entry has none. */
    public static List<ListenAddress> listenAddresses(String key, byte[] entry) {
        try {
            return (key.equals("quic")
                            ? QuicEntry.decode(entry).endpoints()
                            : AddressCodec.decodeListenAddresses(entry))
                    .stream()
                            .filter(listen -> listen.port() != 0 && !Hosts.isWildcard(listen.ip()))
                            .toList();
        } catch (MalformedException unreadable) {
            return List.of();
        }
    }

    /** For messages: the peer's id, and its IP address or else its Unix socket. */
    public static String describe(PeerInfo peer) {
        return peer.instanceId()
                + dialable(peer.address())
                        .map(Endpoint::address)
                        .or(() -> socketOf(peer.address()))
                        .map(address -> " at " + address)
                        .orElse("");
    }

    private static Optional<String> socketOf(WorkerAddress address) {
        try {
            return Optional.ofNullable(address.entries().get("uds")).map(entry -> Text.quote(new String(entry, UTF_8)));
        } catch (MalformedException unreadable) {
            return Optional.empty();
        }
    }

    /** Why a node has no transport by which to dial a peer. */
    public static String whyUnreachable(PeerInfo self, PeerInfo peer) {
        try {
            Set<String> ours = new TreeSet<>(self.address().entries().keySet());
            Set<String> theirs = new TreeSet<>(peer.address().entries().keySet());
            String both =
                    "it has no transport that this node can use: it offers " + Text.quote(String.join(", ", theirs))
                            + ", and this node has " + Text.quote(String.join(", ", ours));
            return ours.contains("uds") && theirs.contains("uds")
                    ? both + ", but cannot see its Unix socket"
                    : Collections.disjoint(ours, theirs) ? both : both + ", but finds no address there to dial";
        } catch (MalformedException unreadable) {
            return "its address is unreadable: " + Text.describe(unreadable);
        }
    }

    /** The first address that another machine could dial, or else the first loopback one. */
    private static Optional<Endpoint> dialable(WorkerAddress address) {
        try {
            Map<String, byte[]> entries = address.entries();
            return IP_TRANSPORTS.stream()
                    .filter(entries::containsKey)
                    .flatMap(name -> listenAddresses(name, requireNonNull(entries.get(name))).stream())
                    .min(Comparator.comparing(listen -> Hosts.isLoopback(listen.ip())))
                    .map(listen -> Endpoint.of(listen.ip(), listen.port()));
        } catch (MalformedException unreadable) {
            return Optional.empty();
        }
    }
}
