package dev.muster.node.runtime.internal.rendezvous;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.DataHandle;
import dev.muster.node.Dispatch;
import dev.muster.node.internal.Handles;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.dispatch.RawRequest;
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

    public static void install(SystemMessenger messenger, Staging staging) {
        messenger.serveJson(METADATA, Dispatch.inline(), request -> {
            StagedPayload payload = staging.find(handle(request.json()));
            return Json.object(
                    "total_len",
                    payload.contents.length,
                    "refcount",
                    staging.references(payload),
                    "pinned",
                    payload.contents.isRegistered());
        });
        messenger.serve(REFERENCE, Dispatch.inline(), request -> {
            staging.reference(handle(request.json()));
            return null;
        });
        if (staging.rdma().isPresent()) {
            // Registering memory blocks.
            messenger.serveJson(ACQUIRE, Dispatch.virtualThread().duringDrain(), request -> acquire(staging, request));
            messenger.serveJson(CONFIRM, SystemMessenger.EXEMPT, request -> {
                JsonValue json = request.json();
                return staging.confirm(handle(json), lease(json));
            });
        } else {
            messenger.serveJson(ACQUIRE, SystemMessenger.EXEMPT, request -> acquire(staging, request));
        }
        messenger.serve(PULL, SystemMessenger.EXEMPT, request -> {
            JsonValue json = request.json();
            return staging.chunk(
                    Handles.unsigned(json.get("transfer_id")),
                    json.get("chunk_index").longValue(0, Integer.MAX_VALUE),
                    Staging.CHUNK_BYTES);
        });
        messenger.serveCommand(
                DETACH, SystemMessenger.EXEMPT, json -> staging.endLease(handle(json), lease(json), false));
        messenger.serveCommand(
                RELEASE, SystemMessenger.EXEMPT, json -> staging.endLease(handle(json), lease(json), true));
        messenger.serveCommand(RENEW, SystemMessenger.EXEMPT, json -> staging.renew(handle(json), lease(json)));
    }

    private static Object acquire(Staging staging, RawRequest request) {
        JsonValue json = request.json();
        StagedPayload payload = staging.find(handle(json));
        Optional<RdmaOffer> offer =
                staging.rdma().flatMap(rdma -> json.get("rdma").optional(RdmaOffer::read));
        long lease = staging.lease(payload.handle);
        return offer.flatMap(made -> staging.rdma().orElseThrow().grant(payload, lease, request.sender(), made))
                .map(RdmaGrant::tree)
                .orElseGet(
                        () -> new ChunkedTransfer(lease, lease, payload.contents.length, Staging.CHUNK_BYTES).tree());
    }

    static Object requestFor(DataHandle handle, long lease) {
        Map<String, @Nullable Object> body = requestFor(handle);
        body.put("lease_id", Handles.unsigned(lease));
        return body;
    }

    static Map<String, @Nullable Object> requestFor(DataHandle handle) {
        return Json.object("handle", Handles.halves(handle.owner(), handle.number()));
    }

    private static DataHandle handle(JsonValue json) {
        return Handles.readHalves(json.get("handle"), DataHandle::new);
    }

    static long lease(JsonValue json) {
        return Handles.unsigned(json.get("lease_id"));
    }
}
