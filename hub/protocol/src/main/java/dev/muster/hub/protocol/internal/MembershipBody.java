package dev.muster.hub.protocol.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.node.internal.Peers;
import java.util.Map;
import java.util.TreeMap;

/** What a peer chooses about its endpoint in one service: {@code {weight?, metadata?}}. The rest follows from its address. */
public record MembershipBody(int weight, Map<String, String> metadata) {
    public static final MembershipBody DEFAULT = new MembershipBody(Endpoint.DEFAULT_WEIGHT, Map.of());

    public static MembershipBody of(Endpoint endpoint) {
        Map<String, String> own = new TreeMap<>(endpoint.metadata());
        own.remove(Rules.PEER_KEY);
        return new MembershipBody(endpoint.weight(), own);
    }

    /** Gives this weight and metadata to {@code bare}, the endpoint that follows from the peer's address. */
    public Endpoint applyTo(Endpoint bare) {
        Rules.checkNotReserved(metadata);
        String address = metadata.get(Rules.PEER_KEY);
        if (address != null && !address.equals(bare.metadata().get(Rules.PEER_KEY))) {
            throw new MalformedException("the hub sets a peer's " + Rules.PEER_KEY + " from its worker address");
        }
        return Peers.listed(bare, weight, metadata);
    }

    public Object tree() {
        return Json.object("weight", weight, "metadata", metadata);
    }

    public static MembershipBody read(JsonValue json) {
        return new MembershipBody(
                json.get("weight").optional(JsonValue::intValue).orElse(Endpoint.DEFAULT_WEIGHT),
                json.get("metadata")
                        .optional(pairs -> pairs.map(JsonValue::string))
                        .orElse(Map.of()));
    }
}
