package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Codec;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.StreamException;
import dev.muster.node.StreamHandle;
import dev.muster.node.StreamHandler;
import dev.muster.node.StreamReader;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.ErrorText;
import dev.muster.node.internal.Handles;
import dev.muster.node.internal.HeaderMap;
import dev.muster.node.internal.StreamTerms;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.dispatch.RawHandler;
import dev.muster.node.runtime.internal.limits.Limit;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.runtime.internal.limits.SharedLimit;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Requests whose replies are a stream. The caller pre-binds an anchor, and puts its handle and ticket in a header. The
 * provider opens the stream, answers the request with nothing, and only then runs the handler.
 */
final class StreamedReplies {
    private static final Logger LOG = LoggerFactory.getLogger(StreamedReplies.class);

    private final SystemMessenger messenger;
    private final Anchors anchors;
    private final Senders senders;

    /** A handler can outlive its stream. */
    private final SharedLimit handlers;

    /** A handler holds its request for far longer than that is in flight. */
    private final SharedLimit requests;

    StreamedReplies(SystemMessenger messenger, Anchors anchors, Senders senders, int maxHandlers, Limits limits) {
        this.messenger = messenger;
        this.anchors = anchors;
        this.senders = senders;
        this.handlers = new SharedLimit(maxHandlers);
        this.requests =
                new SharedLimit(Math.max(limits.get(Limit.IN_FLIGHT_BYTES), limits.get(Limit.STAGED_BYTES) / 2));
    }

    /** {@code call} sends the request with this header's value, and returns when it is accepted. */
    <T> StreamReader<T> request(Codec<T> codec, Consumer<String> call) {
        AnchorReader<T> reader = anchors.create(codec, false, 1);
        try {
            Attachment ticket = reader.reserve();
            ticket.holdDrain();
            call.accept(Json.text(Json.object(
                    "handle",
                    Handles.halves(messenger.self(), reader.handle().number()),
                    "ticket",
                    ticket.terms.tree())));
            ticket.expect();
            return reader;
        } catch (RuntimeException | Error failure) {
            reader.close();
            throw failure;
        }
    }

    <I, O> RawHandler responder(Operation<I, O> operation, StreamHandler<I, O> handler) {
        return request -> {
            Message<I> message = request.decode(operation.requestCodec());
            JsonValue invitation = Json.parse(request.headers().getOrDefault(HeaderMap.STREAM, ""));
            StreamHandle anchor = Handles.readHalves(invitation.get("handle"), StreamHandle::new);
            StreamTerms ticket = StreamTerms.read(invitation.get("ticket"));
            Runnable giveBack = enter(request.sender(), request.body().length);
            Sender<O> replies;
            try {
                replies = senders.open(anchor, ticket, operation.replyCodec(), true);
            } catch (StreamException e) {
                giveBack.run();
                throw new RawHandler.Refusal(Text.describe(e));
            }
            messenger.holdDrain();
            Thread.ofVirtual()
                    .name("muster-stream-handler")
                    .start(() -> run(operation, handler, message, giveBack, replies));
            return null;
        };
    }

    private Runnable enter(WorkerId caller, int requestBytes) throws RawHandler.Refusal {
        Runnable place = handlers.tryTake(caller, 1);
        if (place == null) {
            throw new RawHandler.Refusal("its stream handlers are at its maxStreams");
        }
        Runnable bytes = requests.tryTake(caller, requestBytes);
        if (bytes == null) {
            place.run();
            throw new RawHandler.Refusal("the requests of its open streams take half of its maxStagedBytes");
        }
        return () -> {
            bytes.run();
            place.run();
        };
    }

    private <I, O> void run(
            Operation<I, O> operation,
            StreamHandler<I, O> handler,
            Message<I> request,
            Runnable giveBack,
            Sender<O> replies) {
        try {
            handler.handle(request, replies);
            replies.finish();
        } catch (Throwable failure) {
            LOG.debug("The stream handler {} threw", operation, failure);
            report(replies, failure);
        } finally {
            replies.close();
            // A caller that does not read keeps the sender open, and so goes on paying for it.
            var unused = replies.retired.thenRun(giveBack);
            messenger.releaseDrain();
        }
    }

    private static void report(Sender<?> replies, Throwable failure) {
        // A reader that took nothing for a whole timeout would keep this waiting for another.
        if (failure instanceof StreamException stream && stream.reason() == StreamException.Reason.TIMED_OUT) {
            return;
        }
        try {
            replies.sendError(ErrorText.of(failure));
        } catch (StreamException | IllegalStateException unheard) {
            LOG.debug("Its stream had ended", unheard);
        }
    }
}
