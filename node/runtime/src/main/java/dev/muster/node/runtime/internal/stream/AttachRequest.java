package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.StreamHandle;
import dev.muster.node.internal.Handles;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A producer's request to attach.
 *
 * @param producer its node, and its own number for the stream, by which it can be stopped or cancelled
 * @param paths the keys of the data paths that it can use
 * @param laneKey streams with equal keys share a lane
 */
record AttachRequest(
        StreamHandle anchor,
        long session,
        StreamHandle producer,
        List<String> paths,
        @Nullable Long laneKey) {
    static AttachRequest read(JsonValue json) {
        return new AttachRequest(
                Handles.readHalves(json.get("handle"), StreamHandle::new),
                Handles.unsigned(json.get("session_id")),
                Handles.readHalves(json.get("stream_cancel_handle"), StreamHandle::new),
                json.get("supported_transport_keys").listOrEmpty(JsonValue::string),
                json.get("lane_key").optional(Handles::unsigned).orElse(null));
    }

    Object tree() {
        return Json.object(
                "handle", Handles.halves(anchor.owner(), anchor.number()),
                "session_id", Handles.unsigned(session),
                "stream_cancel_handle", Handles.halves(producer.owner(), producer.number()),
                "supported_transport_keys", paths);
    }
}
