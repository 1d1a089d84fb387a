package dev.muster.node.runtime.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.Tasks;
import dev.muster.discovery.internal.Text;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.HeaderMap;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** An admitted request. It stays counted until it is refused, or has run and its reply has been written. */
final class Work implements Runnable, Transport.Outgoing {
    private static final Logger LOG = LoggerFactory.getLogger(Work.class);

    private final NodeCore node;
    private final Inbound.Served served;
    private final Headers.Request header;
    private final Frame request;
    private final Transport.Source source;
    private @Nullable Frame reply;
    private @Nullable ReplyLine replyLine;
    private long bytes;
    private boolean pausedSource;
    private boolean claimed;
    private boolean redialled;

    Work(NodeCore node, Inbound.Served served, Headers.Request header, Frame request, Transport.Source source) {
        this.node = node;
        this.served = served;
        this.header = header;
        this.request = request;
        this.source = source;
        this.bytes = request.size();
    }

    WorkerId sender() {
        return new WorkerId(header.sender());
    }

    boolean wantsReply() {
        return header.mode() != Headers.Mode.FIRE;
    }

    /** Whether something must be fetched before the handler can run, which an event loop cannot wait for. */
    boolean mustFetch() {
        return isStaged() || isFromStranger();
    }

    private boolean isFromStranger() {
        return wantsReply()
                && !header.name().equals(Greetings.HELLO)
                && !node.peers().knows(sender());
    }

    private boolean isStaged() {
        return header.map().containsKey(HeaderMap.STAGED);
    }

    /**
     * For a request that is over a limit. A call is refused, so that its caller can go elsewhere.
     * A fire-and-forget message would be lost, so it is kept and its connection pauses. Returns whether it is to be run.
     */
    boolean holdBack(String why) {
        if (wantsReply()) {
            refuse(why);
            return false;
        }
        if (!pausedSource && !isStaged()) {
            pausedSource = true;
            source.pause();
        }
        return true;
    }

    /** An empty reason is the drain's. */
    void refuse(String why) {
        source.refuse(new Frame(Frame.Type.SHUTTING_DOWN, request.header(), why.getBytes(UTF_8)));
        finish(false);
    }

    @Override
    public void run() {
        if (node.inbound().gate().isClosed()) {
            refuse("");
            return;
        }
        if (isFromStranger() && !node.peers().find(sender())) {
            // It could not be answered, so it is not run. A Muster caller greets again after this.
            refuse("it does not know this node");
            return;
        }
        Frame answer = answer();
        if (!wantsReply()) {
            finish(true);
            return;
        }
        reply = answer;
        bytes += answer.size();
        node.inbound().addBytes(answer.size());
        sendReply();
    }

    private Frame answer() {
        if (served.equals(Inbound.MISSING)) {
            return Headers.ack(header, true, Headers.notFound(header.name()).getBytes(UTF_8));
        }
        byte[] body = request.payload();
        Map<String, String> map = header.map();
        if (isStaged()) {
            try {
                body = StagedBodies.pull(node, sender(), map, this::grew);
            } catch (Throwable e) {
                LOG.warn("Could not pull a staged request to {}: {}", header.name(), Text.describe(e));
                return Headers.ack(header, true, errorText(e));
            }
            map.keySet().removeAll(Set.of(HeaderMap.STAGED, HeaderMap.STAGED_BUDGET));
        }
        try {
            byte[] result =
                    served.handler().handle(new Inbound.Received<>(body, Collections.unmodifiableMap(map), sender()));
            Frame success = header.mode() == Headers.Mode.UNARY
                    ? Headers.response(header, false, requireNonNullElse(result, Headers.EMPTY))
                    : Headers.ack(header, false, Headers.EMPTY);
            if (success.size() > Frame.MAX_BYTES) {
                throw new IllegalArgumentException("the reply has " + success.size() + " bytes; a frame holds 16 MiB");
            }
            return success;
        } catch (Throwable failure) {
            // A caller reports its own failure; of a fire-and-forget message only this node knows.
            LOG.atLevel(wantsReply() ? Level.DEBUG : Level.WARN)
                    .setCause(failure)
                    .log("The handler {} threw", header.name());
            return header.mode() == Headers.Mode.UNARY
                    ? Headers.response(header, true, errorText(failure))
                    : Headers.ack(header, true, errorText(failure));
        }
    }

    private void grew(int more) {
        bytes += more;
        node.inbound().addBytes(more);
    }

    private static byte[] errorText(Throwable failure) {
        String text =
                failure.getClass().getSimpleName() + (failure.getMessage() == null ? "" : ": " + failure.getMessage());
        return text.substring(0, Math.min(text.length(), Inbound.MAX_ERROR_CHARS))
                .getBytes(UTF_8);
    }

    private void sendReply() {
        Peer peer = node.peers().get(sender());
        if (peer.hasAddress()) {
            sendTo(peer);
        } else {
            Tasks.start("muster-reply", () -> sendTo(peer));
        }
    }

    private void sendTo(Peer peer) {
        replyLine = peer.replies;
        try {
            peer.resolve();
            peer.replies.send(peer, this);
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
        requireNonNull(replyLine).replyEnded();
        finish(true);
    }

    /** A connection may have died unnoticed since the last reply, so one that never left gets a second try. */
    @Override
    public void failed(IOException cause) {
        requireNonNull(replyLine).replyEnded();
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
        if (header.name().equals(Greetings.HELLO)) {
            refuse("it cannot reach this node to reply: " + Text.describe(cause));
        } else {
            finish(true);
        }
    }

    private void finish(boolean ran) {
        if (pausedSource) {
            source.resume();
        }
        node.inbound().done(served, bytes, ran);
    }
}
