package dev.muster.hub.raft.internal;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.raft.internal.folder.Identity;
import dev.muster.hub.raft.internal.folder.Peer;
import java.util.List;

/**
 * What a hub tells another member of itself.
 *
 * @param listed the members with which it would form a new cluster; none if it only joins one
 * @param led its cluster's members, while it knows of a leader; otherwise none
 */
record Description(Identity identity, List<String> listed, List<Peer> led) {
    byte[] encode() {
        return Json.bytes(Json.object(
                "identity",
                identity.tree(),
                "listed",
                listed,
                "led",
                led.stream().map(Peer::tree).toList()));
    }

    static Description decode(byte[] bytes) {
        JsonValue json = Json.parse(bytes);
        return new Description(
                Identity.read(json.get("identity")),
                json.get("listed").list(JsonValue::string),
                json.get("led").list(Peer::read));
    }
}
