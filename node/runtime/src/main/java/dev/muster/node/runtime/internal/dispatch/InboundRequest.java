package dev.muster.node.runtime.internal.dispatch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Dispatch;
import dev.muster.node.RendezvousException;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.internal.ErrorText;
import dev.muster.node.internal.HeaderMap;
import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.runtime.internal.peer.Greetings;
import dev.muster.node.runtime.internal.peer.Headers;
import dev.muster.node.runtime.internal.peer.LargeBodies;
import dev.muster.node.runtime.internal.peer.Peer;
import dev.muster.node.runtime.internal.peer.PeerTable;
import dev.muster.node.runtime.internal.peer.ReplyChannel;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** An admitted request. It stays counted until it is refused, or has run and its reply has been written, or pulled. */
final class InboundRequest implements Runnable, Transport.Outgoing {
    private static final Logger LOG = LoggerFactory.getLogger(InboundRequest.class);

    private static final LogThrottle FAILURES = new LogThrottle();
    private static final LogThrottle DROPS = new LogThrottle();

    /** What a decoded header takes beyond its bytes. */
    private static final int HEADER_OVERHEAD_BYTES = 128;

    /** What the thread that pulls a staged body takes. */
    private static final int PULL_OVERHEAD_BYTES = 2048;

    private final AdmissionGate gate;
    private final Handlers.Entry handler;
    private final Headers.Request header;
    private final Frame request;
    private final Transport.Source source;
    private final Admission admission;
    private final InFlightLimiter limiter;
    private final PeerTable peers;
    private final LargeBodies largeBodies;
    private @Nullable Frame reply;
    private @Nullable ReplyChannel replyChannel;
    private LargeBodies.@Nullable Staged stagedReply;
    private @Nullable Runnable giveBack;
    private long bytes;
    private boolean pausedSource;
    private boolean claimed;
    private boolean redialled;

    InboundRequest(
            AdmissionGate gate,
            Handlers.Entry handler,
            Headers.Request header,
            Frame request,
            Transport.Source source,
            Admission admission,
            InFlightLimiter limiter,
            PeerTable peers,
            LargeBodies largeBodies) {
        this.gate = gate;
        this.handler = handler;
        this.header = header;
        this.request = request;
        this.source = source;
        this.admission = admission;
        this.limiter = limiter;
        this.peers = peers;
        this.largeBodies = largeBodies;
        this.bytes = request.size()
                + (long) HEADER_OVERHEAD_BYTES * header.map().size()
                + (isStaged() ? PULL_OVERHEAD_BYTES : 0);
    }

    /** Counts this request against {@code maxInFlight}, and returns whether it is to be run. */
    boolean enterLimit() {
        giveBack = limiter.enter(handler, bytes, header.sender());
        if (giveBack != null) {
            return true;
        }
        String why = "it is serving as much as its maxInFlight allows";
        if (!wantsReply() && holdsMemory()) {
            giveBack = limiter.tryKeep(bytes);
            if (giveBack == null) {
                LOG.atLevel(DROPS.level())
                        .log(
                                "Dropped a message to {}: this node is far over its maxInFlight",
                                Text.quote(header.name()));
                refuse(why);
                return false;
            }
        }
        return refuseOrPause(why);
    }

    WorkerId sender() {
        return new WorkerId(header.sender());
    }

    boolean wantsReply() {
        return header.mode() != Headers.Mode.FIRE;
    }

    /** Whether something must be fetched before the handler can run, which an event loop cannot wait for. */
    boolean mayBlockFirst() {
        return isStaged() || isFromUnknownPeer();
    }

    private boolean isFromUnknownPeer() {
        return wantsReply() && !header.name().equals(Greetings.HELLO) && !peers.knows(sender());
    }

    private boolean isStaged() {
        return header.map().containsKey(HeaderMap.STAGED);
    }

    /**
     * Handles a request that is over a limit, and returns whether it is to be run. A call is refused, so that its caller can go
     * elsewhere. A fire-and-forget message would be lost, so it is kept and its connection pauses.
     */
    boolean refuseOrPause(String why) {
        if (wantsReply()) {
            refuse(why);
            return false;
        }
        if (!pausedSource && !isStaged()) {
            pausedSource = true;
            admission.pause(this, source);
        }
        return true;
    }

    /**
     * Whether kept messages like this one could fill the heap. Each paused connection adds one. A staged one pauses nothing, since
     * its pull may need the connection.
     */
    private boolean holdsMemory() {
        return isStaged()
                || (bytes > Limits.SMALL_MESSAGE_BYTES && handler.dispatch().mode() != Dispatch.Mode.INLINE);
    }

    /** An empty reason tells the caller that this node is draining. */
    void refuse(String why) {
        admission.countIfLost(handler, header);
        source.refuse(new Frame(Frame.Type.SHUTTING_DOWN, request.header(), why.getBytes(UTF_8)));
        finish(false);
    }

    @Override
    public void run() {
        if (admission.gate().isClosed()) {
            refuse("");
            return;
        }
        if (isFromUnknownPeer() && !peers.find(sender())) {
            // It could not be answered, so it is not run. A Muster caller greets again after this.
            refuse("it does not know this node");
            return;
        }
        if (callerIsNotReading()) {
            refuse("the replies that this caller has yet to read take most of its maxInFlight");
            return;
        }
        Frame answer;
        try {
            answer = answer();
        } catch (RawHandler.Refusal refusal) {
            refuse(Text.describe(refusal));
            return;
        } catch (OutOfMemoryError full) {
            // Not even a failure could be made. The request must still end, or it would count for ever.
            finish(true);
            throw full;
        }
        if (!wantsReply()) {
            finish(true);
            return;
        }
        reply = answer;
        // The protocol's large replies are chunks of what is staged already.
        if (handler.kind() != Handlers.Kind.SYSTEM) {
            grew(answer.size());
        }
        sendReply();
    }

    /** This is checked just before the handler runs, since a burst of small requests is admitted before any of its replies is made. */
    private boolean callerIsNotReading() {
        return limiter.isHigh()
                && wantsReply()
                && handler.kind() != Handlers.Kind.SYSTEM
                && limiter.hasTooManyUnread(peers.get(sender()).replies);
    }

    private Frame answer() throws RawHandler.Refusal {
        String mismatch = mismatch();
        if (mismatch != null) {
            if (isStaged()) {
                largeBodies.decline(header.map().getOrDefault(HeaderMap.STAGED, ""));
            }
            return Headers.ack(header, true, mismatch.getBytes(UTF_8));
        }
        if (!isStaged()) {
            return handle(request.payload());
        }
        Peer peer = peers.known(sender());
        boolean senderAwaitsPull = !wantsReply() && peer != null && peer.isMuster();
        LargeBodies.Pulled body;
        try {
            body = largeBodies.pullRequest(header.map(), sender(), senderAwaitsPull);
        } catch (Throwable e) {
            LOG.atLevel(FAILURES.level())
                    .log("Could not pull a staged request to {}: {}", header.name(), Text.describe(e));
            String why = "could not pull the request: " + Text.describe(e);
            if (senderAwaitsPull) {
                throw new RawHandler.Refusal(why);
            }
            return Headers.ack(header, true, (Headers.NOT_STARTED + why).getBytes(UTF_8));
        }
        try {
            return handle(body.bytes());
        } finally {
            body.giveBack().run();
        }
    }

    /** Null if there is a handler for this kind of request. */
    private @Nullable String mismatch() {
        if (handler.equals(Handlers.MISSING)) {
            return Headers.notFound(header.name());
        }
        boolean streams = handler.kind() == Handlers.Kind.STREAM;
        if (streams == header.map().containsKey(HeaderMap.STREAM)) {
            return null;
        }
        return Headers.NOT_STARTED
                + (streams ? "it replies with a stream: use stream()" : "it does not stream: use call()");
    }

    private Frame handle(byte[] body) throws RawHandler.Refusal {
        try {
            ByteBuffer result = handler.responder().respond(new RawRequest(body, header.map(), sender(), source));
            return header.mode() == Headers.Mode.UNARY
                    ? response(result == null ? ByteBuffer.wrap(Headers.EMPTY) : result)
                    : Headers.ack(header, false, Headers.EMPTY);
        } catch (RawHandler.Refusal refusal) {
            throw refusal;
        } catch (Throwable failure) {
            // A caller reports its own failure; of a fire-and-forget message only this node knows.
            LOG.atLevel(wantsReply() ? Level.DEBUG : FAILURES.level())
                    .setCause(failure)
                    .log("The handler {} threw", header.name());
            byte[] text = ErrorText.of(failure).getBytes(UTF_8);
            return header.mode() == Headers.Mode.UNARY
                    ? Headers.response(header, true, Headers.EMPTY, ByteBuffer.wrap(text))
                    : Headers.ack(header, true, text);
        }
    }

    /** Only a Muster node pulls a reply. One that finds no room to be staged goes inline if it can, and otherwise waits. */
    private Frame response(ByteBuffer result) throws InterruptedException {
        Frame inline = Headers.response(header, false, Headers.EMPTY, result);
        if (result.remaining() > LargeBodies.MAX_INLINE_BYTES
                && handler.kind() == Handlers.Kind.CALL
                && peers.get(sender()).isMuster()) {
            boolean fitsFrame = inline.size() <= Frame.MAX_BYTES;
            try {
                stagedReply = largeBodies.stageReply(inline.payload(), sender(), !fitsFrame && IoThread.mayBlock());
                byte[] map = HeaderMap.encodeOwn(
                        Map.of(HeaderMap.STAGED_REPLY, stagedReply.handle().toString()));
                return Headers.response(header, false, map, ByteBuffer.wrap(Headers.EMPTY));
            } catch (RendezvousException noRoom) {
                if (!fitsFrame) {
                    throw noRoom;
                }
            }
        }
        int limit = inline.size() > LargeBodies.MAX_INLINE_BYTES
                ? peers.get(sender()).maxFrameBytes()
                : Frame.MAX_BYTES;
        if (inline.size() > limit) {
            throw new IllegalArgumentException(
                    "the reply has " + inline.size() + " bytes; a frame to its caller holds " + limit);
        }
        return inline;
    }

    /** A reply's bytes count too, or a caller that does not read could fill the heap with them. */
    private void grew(long more) {
        bytes += more;
        limiter.add(more);
    }

    private void sendReply() {
        Peer peer = peers.known(sender());
        if (peer != null) {
            sendTo(peer);
            return;
        }
        Thread.ofVirtual().name("muster-reply").start(() -> {
            try {
                sendTo(peers.resolve(sender()));
            } catch (IOException | RuntimeException e) {
                undeliverable(e);
            }
        });
    }

    private void sendTo(Peer peer) {
        replyChannel = peer.replies;
        try {
            peer.replies.send(peer.replies.openTo(peer), this, bytes);
        } catch (IOException | RuntimeException e) {
            undeliverable(e);
        }
    }

    @Override
    public Frame frame() {
        return requireNonNull(reply);
    }

    @Override
    public boolean claim() {
        claimed = true;
        return true;
    }

    @Override
    public void written() {
        requireNonNull(replyChannel).ended(bytes);
        if (stagedReply == null) {
            finish(true);
        } else {
            LargeBodies.Staged staged = stagedReply;
            Set<LargeBodies.Staged> unpulled = peers.get(sender()).stagedReplies;
            unpulled.add(staged);
            var unused = staged.whenFreed().thenRun(() -> {
                unpulled.remove(staged);
                finish(true);
            });
        }
    }

    /** A connection may have died unnoticed since the last reply, so one that never left gets a second try. */
    @Override
    public void failed(IOException cause) {
        requireNonNull(replyChannel).ended(bytes);
        if (!claimed && !redialled) {
            redialled = true;
            sendReply();
        } else {
            undeliverable(cause);
        }
    }

    /** A greeting that cannot be answered is refused on its own connection, which tells its sender what is wrong. */
    private void undeliverable(Exception cause) {
        LOG.debug("Could not reply to worker {}", sender(), cause);
        if (stagedReply != null) {
            stagedReply.discard();
        }
        if (header.name().equals(Greetings.HELLO)) {
            Peer peer = peers.known(sender());
            if (peer != null && !claimed) {
                peer.greetingFailedOn(source);
            }
            refuse("it cannot reach this node to reply: " + Text.describe(cause));
        } else {
            finish(true);
        }
    }

    private void finish(boolean ran) {
        if (pausedSource) {
            admission.resume(this);
        }
        if (giveBack != null) {
            giveBack.run();
        }
        limiter.exit(handler, bytes);
        admission.done(gate, handler, ran);
    }
}
