package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Dispatch;
import dev.muster.node.StreamHandle;
import dev.muster.node.internal.Handles;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.dispatch.RawHandler;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** What producers may ask of this node's anchors. An attach opens a stream, so that alone is refused by a drain. */
final class AnchorHandlers {
    static final String ATTACH = "_anchor_attach";
    static final String ATTACH_SHARED = "_mpsc_anchor_attach";
    static final String ABORT = "_anchor_abort_attach";
    static final String DETACH_SHARED = "_mpsc_anchor_detach";
    static final String RENEW = "_anchor_renew";
    private static final int MAX_RENEWALS = 256;

    private AnchorHandlers() {}

    static void install(SystemMessenger messenger, Anchors anchors) {
        messenger.serveJson(ATTACH, Dispatch.inline(), request -> attach(anchors, request.json(), false));
        messenger.serveJson(ATTACH_SHARED, Dispatch.inline(), request -> attach(anchors, request.json(), true));
        messenger.serveCommand(RENEW, SystemMessenger.EXEMPT, json -> renew(anchors, json));

        BiConsumer<String, BiConsumer<Mailbox, JsonValue>> serve = (name, action) -> messenger.serveCommand(
                name,
                SystemMessenger.EXEMPT,
                json -> anchors.find(handle(json)).ifPresent(mailbox -> action.accept(mailbox, json)));
        serve.accept("_anchor_detach", (mailbox, json) -> mailbox.attachments().forEach(AnchorHandlers::detach));
        serve.accept("_anchor_finalize", (mailbox, json) -> mailbox.abandon(null));
        messenger.serveJson(ABORT, SystemMessenger.EXEMPT, request -> {
            JsonValue json = request.json();
            StreamHandle producer = Handles.readHalves(json.get("stream_cancel_handle"), StreamHandle::new);
            if (producer.owner().equals(request.sender())) {
                anchors.find(handle(json))
                        .ifPresent(mailbox -> mailbox.attachments().stream()
                                .filter(attachment -> attachment.isClaimedBy(producer))
                                .forEach(mailbox::undoAttach));
            }
            return SystemMessenger.NULL;
        });
        // Rust undoes a failed attach to a shared anchor with this call. Such a producer must not count as one that has
        // finished.
        serve.accept(DETACH_SHARED, (mailbox, json) -> {
            long producer = Handles.unsigned(json.get("sender_id"));
            mailbox.attachments().stream()
                    .filter(attachment -> attachment.producer == producer)
                    .forEach(attachment -> {
                        if (attachment.wasOpened()) {
                            detach(attachment);
                        } else {
                            mailbox.undoAttach(attachment);
                        }
                    });
        });
        for (String cancel : List.of("_anchor_cancel", "_mpsc_anchor_cancel")) {
            serve.accept(cancel, (mailbox, json) -> mailbox.abandon(Mailbox.dropped("it cancelled the anchor")));
        }
    }

    private static StreamHandle handle(JsonValue json) {
        return Handles.readHalves(json.get("handle"), StreamHandle::new);
    }

    private static void detach(Attachment attachment) {
        attachment.deliver(List.of(StreamFrames.DETACHED));
    }

    private static Object attach(Anchors anchors, JsonValue json, boolean shared) {
        AttachRequest request = AttachRequest.read(json);
        try {
            if (Anchors.isShared(request.anchor()) != shared) {
                throw new RawHandler.Refusal("the anchor is for " + (shared ? "one producer" : "many producers"));
            }
            Attachment attachment = anchors.attach(request);
            Map<String, @Nullable Object> terms = attachment.terms.tree();
            terms.put("sender_id", attachment.producer);
            return Json.object("Ok", terms);
        } catch (RawHandler.Refusal refusal) {
            return Json.object("Err", Json.object("reason", Text.describe(refusal)));
        }
    }

    private static void renew(Anchors anchors, JsonValue json) {
        List<JsonValue> entries = json.list(entry -> entry);
        if (entries.size() > MAX_RENEWALS) {
            throw new MalformedException("a renewal names " + MAX_RENEWALS + " anchors at most");
        }
        entries.forEach(
                entry -> anchors.renew(handle(entry), entry.get("session").optional(Handles::unsigned)));
    }
}
