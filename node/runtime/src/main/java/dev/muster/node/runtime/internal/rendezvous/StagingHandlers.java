package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.DataHandle;
import dev.muster.node.Dispatch;
import dev.muster.node.internal.Handles;
import dev.muster.node.runtime.internal.Incoming;
import dev.muster.node.runtime.internal.Wire;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Serves this node's staged payloads. Asking about one or adding a reference starts a new reader, which a drain refuses. */
public final class StagingHandlers {
    static final String METADATA = "_rv_metadata";
    static final String REFERENCE = "_rv_ref";
    static final String ACQUIRE = "_rv_acquire";
    static final String PULL = "_rv_pull";
    static final String DETACH = "_rv_detach";
    static final String RELEASE = "_rv_release";
    static final String RENEW = "_rv_lease_renew";

    /** Muster's own: whether a lease that was read by RDMA still holds. */
    static final String CONFIRM = "_rv_confirm";

    private StagingHandlers() {}

    public static void install(Wire wire, Staging staging) {
        wire.answer(METADATA, Dispatch.inline(), request -> {
            Parcel parcel = staging.find(handle(request.json()));
            return Json.object(
                    "total_len",
                    parcel.contents.length,
                    "refcount",
                    staging.references(parcel),
                    "pinned",
                    parcel.contents.isRegistered());
        });
        wire.serve(REFERENCE, Dispatch.inline(), request -> {
            staging.reference(handle(request.json()));
            return null;
        });
        if (staging.rdma().isPresent()) {
            // Registering memory blocks.
            wire.answer(ACQUIRE, Dispatch.virtualThread().duringDrain(), request -> acquire(staging, request));
            wire.answer(CONFIRM, Wire.EXEMPT, request -> {
                JsonValue json = request.json();
                return staging.confirm(handle(json), lease(json));
            });
        } else {
            wire.answer(ACQUIRE, Wire.EXEMPT, request -> acquire(staging, request));
        }
        wire.serve(PULL, Wire.EXEMPT, request -> {
            JsonValue json = request.json();
            return staging.chunk(
                    Handles.unsigned(json.get("transfer_id")),
                    json.get("chunk_index").longValue(0, Integer.MAX_VALUE),
                    Staging.CHUNK_BYTES);
        });
        wire.obey(DETACH, Wire.EXEMPT, json -> staging.endLease(handle(json), lease(json), false));
        wire.obey(RELEASE, Wire.EXEMPT, json -> staging.endLease(handle(json), lease(json), true));
        wire.obey(RENEW, Wire.EXEMPT, json -> staging.renew(handle(json), lease(json)));
    }

    private static Object acquire(Staging staging, Incoming request) {
        JsonValue json = request.json();
        Parcel parcel = staging.find(handle(json));
        Optional<Offer> offer = staging.rdma().flatMap(rdma -> json.get("rdma").optional(Offer::read));
        long lease = staging.lease(parcel.handle);
        return offer.flatMap(made -> staging.rdma().orElseThrow().lend(parcel, lease, request.sender(), made))
                .map(Grant::tree)
                .orElseGet(() -> new Transfer(lease, lease, parcel.contents.length, Staging.CHUNK_BYTES).tree());
    }

    static Object naming(DataHandle handle, long lease) {
        Map<String, @Nullable Object> body = naming(handle);
        body.put("lease_id", Handles.unsigned(lease));
        return body;
    }

    static Map<String, @Nullable Object> naming(DataHandle handle) {
        return Json.object("handle", Handles.halves(handle.owner(), handle.number()));
    }

    private static DataHandle handle(JsonValue json) {
        return Handles.readHalves(json.get("handle"), DataHandle::new);
    }

    static long lease(JsonValue json) {
        return Handles.unsigned(json.get("lease_id"));
    }
}
