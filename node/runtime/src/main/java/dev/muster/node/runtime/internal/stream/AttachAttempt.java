package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.StreamHandle;
import dev.muster.node.internal.Handles;
import dev.muster.node.internal.StreamTerms;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Asks an anchor for a producer's place, and gives the place back if the stream is not opened after all. For one thread. */
final class AttachAttempt implements Senders.Negotiation {
    /** A producer's {@code Detached} travels behind its items, so its successor may ask before that has arrived. */
    private static final Duration HANDOVER = Duration.ofSeconds(2);

    private static final Duration HANDOVER_POLL = Duration.ofMillis(20);

    private final SystemMessenger messenger;
    private final StreamHandle anchor;
    private final List<String> paths;

    /** The answer to the last request, unless that was a refusal. */
    private @Nullable CompletableFuture<byte[]> asked;

    AttachAttempt(SystemMessenger messenger, StreamHandle anchor, List<String> paths) {
        this.messenger = messenger;
        this.anchor = anchor;
        this.paths = paths;
    }

    @Override
    public StreamTerms negotiate(long number) throws IOException, InterruptedException {
        if (paths.isEmpty()) {
            throw new IOException("this node has neither the mux nor a stream transport");
        }
        String handler = Anchors.isShared(anchor) ? AnchorHandlers.ATTACH_SHARED : AnchorHandlers.ATTACH;
        Object request =
                new AttachRequest(anchor, number, new StreamHandle(messenger.self(), number), paths, null).tree();
        Futures.await(messenger.greet(anchor.owner()));
        for (Deadline patience = Deadline.after(HANDOVER); ; Thread.sleep(HANDOVER_POLL)) {
            asked = messenger.callAsync(anchor.owner(), handler, request, SystemMessenger.TIMEOUT);
            JsonValue answer = Json.parse(Futures.await(asked));
            if (!answer.get("Err").isPresent()) {
                return StreamTerms.read(answer.get("Ok"));
            }
            asked = null;
            String reason = answer.get("Err").get("reason").string();
            if (!reason.contains(Mailbox.TAKEN) || patience.hasPassed()) {
                throw new IOException(Text.escape(reason));
            }
        }
    }

    /** It waits for the request to end, so that it cannot overtake it. One that got no answer may still have taken a place. */
    @Override
    public void undo(long number) {
        if (asked != null) {
            var unused = asked.whenComplete((answer, failure) -> giveBack(number, answer));
        }
    }

    /**
     * Rust takes an abort only for an anchor of one producer, and a detach for a shared one. An older Muster node would count
     * that detach as a producer that has finished, so Muster nodes are always sent the abort, which an older one ignores.
     */
    private void giveBack(long number, byte @Nullable [] answer) {
        Object handle = Handles.halves(anchor.owner(), anchor.number());
        if (!Anchors.isShared(anchor) || messenger.isMuster(anchor.owner())) {
            messenger.sendBestEffort(
                    anchor.owner(),
                    AnchorHandlers.ABORT,
                    Json.object("handle", handle, "stream_cancel_handle", Handles.halves(messenger.self(), number)));
        } else if (answer != null) {
            Json.parse(answer)
                    .get("Ok")
                    .optional(terms -> Handles.unsigned(terms.get("sender_id")))
                    .ifPresent(id -> messenger.sendBestEffort(
                            anchor.owner(),
                            AnchorHandlers.DETACH_SHARED,
                            Json.object("handle", handle, "sender_id", Handles.unsigned(id))));
        }
    }
}
