package dev.muster.node.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.node.WorkerId;
import java.util.Base64;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The node behind a service's endpoint. When a node's address is too long for an endpoint, a hub leaves it out and gives it on
 * request. Other registries take no such request, so there the node lists as many of its transports as fit.
 *
 * @param info null if the endpoint has no address, and may be no node at all
 * @param isWhole whether {@code info} has every transport
 */
public record ListedPeer(WorkerId worker, @Nullable PeerInfo info, boolean isWhole) {
    /** Starts an address that lacks some transports. It is not base64, so no reader takes that address for a whole one. */
    private static final String PARTIAL = "partial:";

    /** Empty if the endpoint cannot be a node. */
    public static Optional<ListedPeer> of(Endpoint endpoint) {
        String listed = endpoint.metadata().get(Rules.PEER_KEY);
        if (listed == null) {
            try {
                return Optional.of(
                        new ListedPeer(InstanceId.parse(endpoint.id()).workerId(), null, false));
            } catch (IllegalArgumentException plain) {
                return Optional.empty();
            }
        }
        boolean isWhole = !listed.startsWith(PARTIAL);
        return Peers.of(isWhole ? endpoint : endpoint.withMetadata(Rules.PEER_KEY, listed.substring(PARTIAL.length())))
                .map(info -> new ListedPeer(info.workerId(), info, isWhole));
    }

    /** As {@link Peers#endpoint}, but an address that is too long is cut down to its shortest entries. */
    public static Endpoint endpoint(PeerInfo peer) {
        Endpoint bare = Peers.endpoint(peer);
        if (bare.metadata().containsKey(Rules.PEER_KEY)) {
            return bare;
        }
        List<Map.Entry<String, byte[]>> shortestFirst = peer.address().entries().entrySet().stream()
                .sorted(Comparator.comparingInt(entry -> entry.getValue().length))
                .toList();
        Map<String, byte[]> kept = new HashMap<>();
        for (Map.Entry<String, byte[]> entry : shortestFirst) {
            kept.put(entry.getKey(), entry.getValue());
            if (WorkerAddress.of(kept).toBytes().length > Peers.MAX_LISTED_ADDRESS_BYTES) {
                kept.remove(entry.getKey());
            }
        }
        return bare.withMetadata(
                Rules.PEER_KEY,
                PARTIAL
                        + Base64.getEncoder()
                                .encodeToString(WorkerAddress.of(kept).toBytes()));
    }
}
