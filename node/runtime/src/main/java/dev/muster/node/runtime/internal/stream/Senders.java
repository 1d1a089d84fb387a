package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Codec;
import dev.muster.node.StreamException;
import dev.muster.node.StreamHandle;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.Handles;
import dev.muster.node.internal.StreamTerms;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.control.PeerLossDetector;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import dev.muster.node.spi.StreamTransport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;

/** This node's producers: how they attach, and what their readers tell them. */
final class Senders {
    static final String CANCEL = "_stream_cancel";
    static final String STOP = "_stream_stop";

    private final SystemMessenger messenger;
    private final PeerLossDetector lossDetector;
    private final StreamSettings settings;
    private final Multiplexer mux;
    private final Map<String, StreamTransport> transports = new LinkedHashMap<>();
    private final AtomicLong numbers = new AtomicLong();
    private final Semaphore room;
    private final Map<Long, SenderSignals> signalled = new ConcurrentHashMap<>();
    private final Set<Sender<?>> open = ConcurrentHashMap.newKeySet();
    private volatile boolean closed;

    /** Finds the terms for a producer of this number. */
    interface Negotiation {
        StreamTerms negotiate(long number) throws IOException, InterruptedException;

        /** The stream was not opened. Never blocks. */
        default void undo(long number) {}
    }

    Senders(
            SystemMessenger messenger,
            PeerLossDetector lossDetector,
            StreamSettings settings,
            Multiplexer mux,
            List<StreamTransport> transports) {
        this.messenger = messenger;
        this.lossDetector = lossDetector;
        this.settings = settings;
        this.mux = mux;
        this.room = new Semaphore(settings.maxStreams());
        transports.forEach(transport -> this.transports.put(transport.key(), transport));
    }

    void install() {
        messenger.serveCommand(
                CANCEL, SystemMessenger.EXEMPT, json -> find(json).ifPresent(SenderSignals::cancel));
        messenger.serveCommand(STOP, SystemMessenger.EXEMPT, json -> find(json).ifPresent(SenderSignals::stop));
    }

    private Optional<SenderSignals> find(JsonValue json) {
        return Optional.ofNullable(signalled.get(Handles.unsigned(json.get("sender_stream_id"))));
    }

    <T> Sender<T> attach(StreamHandle anchor, Codec<T> codec) {
        List<String> paths = new ArrayList<>(settings.mux() ? Multiplexer.PATHS : List.of());
        paths.addAll(transports.keySet());
        return start(anchor, codec, new AttachAttempt(messenger, anchor, paths));
    }

    /** {@code isKnown} says that the reader's node has this one's address, which it needs to return credit. */
    <T> Sender<T> open(StreamHandle anchor, StreamTerms ticket, Codec<T> codec, boolean isKnown) {
        return start(anchor, codec, number -> {
            if (!isKnown) {
                Futures.await(messenger.greet(anchor.owner()));
            }
            return ticket;
        });
    }

    private <T> Sender<T> start(StreamHandle anchor, Codec<T> codec, Negotiation negotiation) {
        if (!room.tryAcquire()) {
            throw new StreamException(
                    StreamException.Reason.REFUSED, "this node's senders are at its maxStreams", null);
        }
        long number = numbers.incrementAndGet();
        SenderSignals signals = new SenderSignals();
        signalled.put(number, signals);
        messenger.holdDrain();
        Sender<T> sender = null;
        try {
            if (closed) {
                throw NodeStreams.shutDown();
            }
            StreamTerms terms = negotiation.negotiate(number);
            SendPath path = connect(anchor, terms, terms.session() == 0 ? number : terms.session(), signals);
            sender = new Sender<>(messenger, path, signals, codec, settings.sendTimeout(), terms.heartbeat());
            follow(sender, signals, anchor.owner(), number);
            return sender;
        } catch (IOException | MalformedException e) {
            throw new StreamException(
                    StreamException.Reason.REFUSED, "could not stream to " + anchor + ": " + Text.describe(e), e);
        } catch (InterruptedException e) {
            throw NodeStreams.interrupted(e);
        } finally {
            if (sender == null) {
                negotiation.undo(number);
                release(number);
            }
        }
    }

    private SendPath connect(StreamHandle anchor, StreamTerms terms, long session, SenderSignals signals)
            throws IOException {
        if (Multiplexer.version(terms.path()) != 0) {
            return mux.open(anchor, session, terms, signals);
        }
        StreamTransport transport = transports.get(terms.path());
        if (transport == null) {
            throw new IOException("its node wants " + Text.quote(terms.path()) + ": add that with streamTransport()");
        }
        byte[] entry = messenger
                .entry(anchor.owner(), terms.path())
                .orElseThrow(() -> new IOException("its node's address has no " + terms.path()
                        + " entry: give this node its full PeerInfo with peer()"));
        return DedicatedSendPath.start(transport.connect(entry, anchor.number(), session), signals);
    }

    private void follow(Sender<?> sender, SenderSignals signals, WorkerId reader, long number) {
        open.add(sender);
        lossDetector.watch(reader, sender.retired, signals::lost);
        var unused = sender.retired.thenRun(() -> {
            open.remove(sender);
            release(number);
        });
        var unusedToo = signals.cut.thenAccept(sender::wasCut);
    }

    private void release(long number) {
        signalled.remove(number);
        room.release();
        messenger.releaseDrain();
    }

    int count() {
        return signalled.size();
    }

    void sweep() {
        open.forEach(Sender::sweep);
    }

    /** Ends every stream as dropped, behind what it had queued. Returns those that had not finished. */
    Set<Sender<?>> cutAll() {
        closed = true;
        Set<Sender<?>> unfinished =
                open.stream().filter(Sender::isUnfinished).collect(Collectors.toCollection(HashSet::new));
        signalled.values().forEach(signals -> signals.cut(StreamException.Reason.SHUT_DOWN, "this node has shut down"));
        return unfinished;
    }

    CompletableFuture<Void> whenRetired() {
        return Futures.allOf(open.stream().map(sender -> sender.retired));
    }

    /** Returns those whose last frames had not left. */
    List<Sender<?>> abortAll() {
        List<Sender<?>> stuck = List.copyOf(open);
        stuck.forEach(Sender::abort);
        return stuck;
    }
}
