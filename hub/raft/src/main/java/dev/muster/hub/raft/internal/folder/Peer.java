package dev.muster.hub.raft.internal.folder;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import java.security.SecureRandom;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * A member as Raft knows it. Its id is its name and a random part that belongs to its folder, so a member that has lost its
 * folder is another member.
 *
 * @param address of its cluster port, as {@code HOST:PORT}; null for a hub that runs alone
 */
public record Peer(String id, @Nullable String address) {
    static Peer random(String name, @Nullable String address) {
        return new Peer(name + "~" + HexFormat.of().toHexDigits(new SecureRandom().nextLong()), address);
    }

    public String name() {
        return id.replaceFirst("~.*", "");
    }

    public Object tree() {
        return Json.object("id", id, "address", address);
    }

    public static Peer read(JsonValue json) {
        return new Peer(
                json.get("id").string(),
                json.get("address").optional(JsonValue::string).orElse(null));
    }
}
