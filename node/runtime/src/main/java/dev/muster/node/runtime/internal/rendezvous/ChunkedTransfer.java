package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.internal.Handles;
import dev.muster.node.spi.Frame;

/** An owner's answer to an acquire: the lease, and how to ask for the chunks. */
record ChunkedTransfer(long lease, long id, long length, int chunkBytes) implements Pull.Lease {
    static ChunkedTransfer read(JsonValue answer) {
        JsonValue json = answer.get("Ready");
        return new ChunkedTransfer(
                Handles.unsigned(json.get("lease_id")),
                Handles.unsigned(json.get("transfer_id")),
                json.get("total_len").longValue(),
                (int) json.get("chunk_size").longValue(1, Frame.MAX_BYTES));
    }

    long chunks() {
        return Math.ceilDiv(length, chunkBytes);
    }

    Object tree() {
        return Json.object(
                "Ready",
                Json.object(
                        "lease_id", Handles.unsigned(lease),
                        "transfer_id", Handles.unsigned(id),
                        "total_len", length,
                        "chunk_size", chunkBytes,
                        "chunk_count", chunks()));
    }
}
