package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Anchor;
import dev.muster.node.Codec;
import dev.muster.node.Operation;
import dev.muster.node.StreamException;
import dev.muster.node.StreamHandle;
import dev.muster.node.StreamHandler;
import dev.muster.node.StreamReader;
import dev.muster.node.StreamSender;
import dev.muster.node.StreamTicket;
import dev.muster.node.Streams;
import dev.muster.node.internal.Handles;
import dev.muster.node.internal.StreamTerms;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.control.PeerLossDetector;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.runtime.internal.dispatch.RawHandler;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.spi.StreamTransport;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's streams, both ends. */
public final class NodeStreams implements Streams {
    /** How long a shutdown waits for its last frames to be taken by a slow peer. */
    private static final Duration LAST_FLUSH = Duration.ofMillis(500);

    private static final Logger LOG = LoggerFactory.getLogger(NodeStreams.class);

    private final SystemMessenger messenger;
    private final Anchors anchors;
    private final Multiplexer mux;
    private final Senders senders;
    private final StreamedReplies replies;

    public NodeStreams(
            SystemMessenger messenger,
            PeerLossDetector lossDetector,
            Anchors anchors,
            Multiplexer mux,
            List<StreamTransport> transports,
            StreamSettings settings,
            Limits limits) {
        this.messenger = messenger;
        this.anchors = anchors;
        this.mux = mux;
        this.senders = new Senders(messenger, lossDetector, settings, mux, transports);
        this.replies = new StreamedReplies(messenger, anchors, senders, settings.maxStreams(), limits);
        AnchorHandlers.install(messenger, anchors);
        senders.install();
    }

    static StreamException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new StreamException(StreamException.Reason.INTERRUPTED, "interrupted while waiting on a stream", cause);
    }

    static StreamException shutDown() {
        return new StreamException(StreamException.Reason.SHUT_DOWN, "this node has shut down", null);
    }

    @Override
    public <T> Anchor<T> anchor(Codec<T> items) {
        return anchors.create(items, false, 1);
    }

    @Override
    public <T> Anchor<T> sharedAnchor(Codec<T> items) {
        return anchors.create(items, true, Long.MAX_VALUE);
    }

    @Override
    public <T> Anchor<T> sharedAnchor(Codec<T> items, int producers) {
        if (producers < 1) {
            throw new MalformedException("an anchor needs at least one producer");
        }
        return anchors.create(items, true, producers);
    }

    @Override
    public <T> StreamSender<T> attach(StreamHandle anchor, Codec<T> items) {
        return senders.attach(anchor, items);
    }

    @Override
    public <T> StreamSender<T> open(StreamHandle anchor, StreamTicket ticket, Codec<T> items) {
        return senders.open(anchor, terms(ticket), items, false);
    }

    private static StreamTerms terms(StreamTicket ticket) {
        return StreamTerms.read(Json.parse(ticket.toJson()));
    }

    @Override
    public void renew(StreamHandle anchor) {
        renew(anchor, Optional.empty());
    }

    @Override
    public void renew(StreamHandle anchor, StreamTicket ticket) {
        renew(anchor, Optional.of(terms(ticket).session()));
    }

    private void renew(StreamHandle anchor, Optional<Long> session) {
        Object entry = Json.object(
                "handle", Handles.halves(anchor.owner(), anchor.number()),
                "session", session.map(Handles::unsigned).orElse(null));
        try {
            messenger.call(anchor.owner(), AnchorHandlers.RENEW, List.of(entry));
        } catch (IOException e) {
            throw new StreamException(
                    StreamException.Reason.REFUSED, "could not renew " + anchor + ": " + Text.describe(e), e);
        } catch (InterruptedException e) {
            throw interrupted(e);
        }
    }

    @Override
    public int count() {
        return anchors.count() + senders.count();
    }

    public <T> StreamReader<T> request(Codec<T> items, Consumer<String> call) {
        return replies.request(items, call);
    }

    public <I, O> RawHandler responder(Operation<I, O> operation, StreamHandler<I, O> handler) {
        return replies.responder(operation, handler);
    }

    /** Takes a connection from a stream transport. Blocks until its stream has ended. */
    public void accept(long anchor, long session, StreamTransport.Reader frames) {
        try {
            anchors.find(anchor, session)
                    .filter(attachment -> Multiplexer.version(attachment.terms.path()) == 0)
                    .ifPresent(attachment -> {
                        DedicatedReceivePath path = new DedicatedReceivePath(attachment, frames);
                        if (attachment.open(path)) {
                            path.run();
                        }
                    });
        } finally {
            frames.close();
        }
    }

    /** For the sweeping thread. */
    public void sweep() {
        anchors.sweep();
        senders.sweep();
    }

    /** Cuts what is still open and tells the other ends, while the transports are up. Returns how many it cut. */
    public int close() throws InterruptedException {
        Set<Sender<?>> cutSenders = senders.cutAll();
        int cutAnchors = anchors.cutAll();
        if (!Futures.awaitDone(CompletableFuture.allOf(senders.whenRetired(), mux.whenWritten()), LAST_FLUSH)) {
            LOG.debug("A peer did not take the last of its streams");
        }
        cutSenders.addAll(senders.abortAll());
        return cutSenders.size() + cutAnchors;
    }
}
