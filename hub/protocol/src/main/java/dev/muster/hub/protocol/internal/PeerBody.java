package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.PeerInfo;
import dev.muster.node.internal.Peers;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The body of {@code POST /v1/instances}.
 *
 * @param extensions each payload as JSON text, by extension name
 * @param listings by name, the services in which the peer's endpoint is not the default one
 */
public record PeerBody(
        PeerInfo peer,
        Map<String, String> extensions,
        Map<String, MembershipBody> listings,
        @Nullable Attempt attempt) {
    public Object tree() {
        Map<String, Json.Raw> payloads = new LinkedHashMap<>();
        extensions.forEach((name, json) -> payloads.put(name, new Json.Raw(json)));
        Map<String, @Nullable Object> tree = Json.object("peer", Peers.tree(peer), "extensions", payloads);
        if (!listings.isEmpty()) {
            Map<String, Object> trees = new TreeMap<>();
            listings.forEach((service, listing) -> trees.put(service, listing.tree()));
            tree.put("listings", trees);
        }
        if (attempt != null) {
            attempt.addTo(tree);
        }
        return tree;
    }

    public static PeerBody read(JsonValue json) {
        return new PeerBody(
                Peers.read(json.get("peer")),
                readExtensions(json),
                json.get("listings")
                        .optional(all -> all.map(MembershipBody::read))
                        .orElse(Map.of()),
                Attempt.read(json));
    }

    static Map<String, String> readExtensions(JsonValue body) {
        JsonValue extensions = body.get("extensions");
        return extensions.isPresent() ? extensions.map(JsonValue::toJson) : Map.of();
    }
}
