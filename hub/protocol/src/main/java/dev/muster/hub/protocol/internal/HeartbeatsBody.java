package dev.muster.hub.protocol.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.InstanceId;
import dev.muster.node.internal.Peers;
import dev.muster.node.internal.Uuids;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** A batch of heartbeats, and its answer, which has a result for each in the same order. */
public final class HeartbeatsBody {
    public static final int MAX_HEARTBEATS = 1000;

    private HeartbeatsBody() {}

    public record Heartbeat(InstanceId instance, UUID credential) {
        /** Leaves the credential out. */
        @Override
        public String toString() {
            return "Heartbeat[" + instance + "]";
        }
    }

    /** {@code cordoned} says, by service, why an operator keeps the registration unlisted. */
    public record Result(boolean acknowledged, Map<String, String> cordoned) {
        public Object tree() {
            return cordoned.isEmpty()
                    ? Json.object("acknowledged", acknowledged)
                    : Json.object("acknowledged", acknowledged, "cordoned", cordoned);
        }
    }

    public static Object tree(List<Heartbeat> heartbeats) {
        return Json.object(
                "heartbeats",
                heartbeats.stream()
                        .map(each -> Json.object("instance_id", each.instance, "credential", each.credential))
                        .toList());
    }

    public static List<Heartbeat> read(JsonValue json) {
        List<Heartbeat> heartbeats = json.get("heartbeats")
                .list(each -> new Heartbeat(Peers.readId(each.get("instance_id")), Uuids.read(each.get("credential"))));
        if (heartbeats.size() > MAX_HEARTBEATS) {
            throw new MalformedException("a batch may have " + MAX_HEARTBEATS + " heartbeats at most");
        }
        return heartbeats;
    }

    public static Object answerTree(List<Result> results) {
        return Json.object("results", results.stream().map(Result::tree).toList());
    }

    public static List<Result> readAnswer(JsonValue json, int heartbeats) {
        List<Result> results = json.get("results")
                .list(each -> new Result(each.get("acknowledged").bool(), RegisteredBody.readCordoned(each)));
        if (results.size() != heartbeats) {
            throw new MalformedException(results.size() + " results for " + heartbeats + " heartbeats");
        }
        return results;
    }
}
