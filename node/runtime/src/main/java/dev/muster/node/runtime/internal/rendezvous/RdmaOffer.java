package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import java.util.List;

/**
 * A puller's offer to read by RDMA. Rust sends the backends alone.
 *
 * @param confirms whether it asks, once it has read, if its lease held throughout
 */
record RdmaOffer(List<String> backends, boolean neverEmulates, boolean confirms) {
    static RdmaOffer read(JsonValue json) {
        return new RdmaOffer(
                json.get("backends").listOrEmpty(JsonValue::string),
                json.get("never_emulates").optional(JsonValue::bool).orElse(false),
                json.get("confirms").optional(JsonValue::bool).orElse(false));
    }

    Object tree() {
        return Json.object("backends", backends, "never_emulates", neverEmulates, "confirms", confirms);
    }
}
