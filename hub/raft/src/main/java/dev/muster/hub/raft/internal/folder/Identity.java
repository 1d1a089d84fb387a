package dev.muster.hub.raft.internal.folder;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.internal.Uuids;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Whose a folder is, as its {@code muster.json} says.
 *
 * @param cluster null while the folder is empty
 * @param founders the members with which the cluster began, if this is one of them
 */
public record Identity(Peer self, @Nullable UUID cluster, List<Peer> founders) {
    private static final int FORMAT = 1;

    public Object tree() {
        List<Object> trees = founders.stream().map(Peer::tree).toList();
        return Json.object("format", FORMAT, "member", self.tree(), "cluster", cluster, "founders", trees);
    }

    public static Identity read(JsonValue json) {
        long format = json.get("format").longValue();
        if (format != FORMAT) {
            throw new MalformedException("it has format " + format + ", which only a later release reads");
        }
        return new Identity(
                Peer.read(json.get("member")),
                json.get("cluster").optional(Uuids::read).orElse(null),
                json.get("founders").list(Peer::read));
    }
}
