package dev.muster.node.runtime.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.Dispatch;
import dev.muster.node.WorkerId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Drains fire-and-forget messages. A send succeeds when it has left its sender, so a draining node cannot refuse one without
 * losing it. It admits them, and has each sender stop at its own end, where a send can still fail or go elsewhere.
 *
 * <pre>
 * draining node                          sender
 *       | -- _drain {during_drain} -------> |  closes its {@link SendFence}
 *       | &lt;-- the sends that had left ----- |
 *       | &lt;-- _ping, behind those sends --- |
 *       | -- the ping's answer -----------> |
 *       | &lt;-- true ------------------------ |  or false, if the ping has yet to be read
 * </pre>
 */
final class SendDrain {
    static final String NOTICE = "_drain";

    /** The field that lists the handlers which still take sends, in a notice and in the answer to a greeting. */
    static final String STILL_OPEN = "during_drain";

    private static final Logger LOG = LoggerFactory.getLogger(SendDrain.class);

    /** A connection that is not paused, and brings no send for this long, is taken to hold no more. */
    private static final Duration QUIET = Duration.ofMillis(100);

    /** Refusing is quick, so this is enough to read all that the sockets hold. */
    private static final Duration LONGEST_COUNT = Duration.ofSeconds(2);

    private final NodeCore node;
    private final AtomicLong admitted = new AtomicLong();
    private final Set<WorkerId> stoppedByGoodbye = ConcurrentHashMap.newKeySet();
    private @Nullable Map<Peer, CompletableFuture<Boolean>> notices;

    SendDrain(NodeCore node) {
        this.node = node;
    }

    /** The sender's side. */
    void install() {
        node.inbound().serveSystem(NOTICE, Dispatch.virtualThread().duringDrain(), request -> {
            Peer peer = node.peers().get(request.sender());
            peer.sends.closeExcept(request.json().get(STILL_OPEN).list(JsonValue::string));
            return ByteBuffer.wrap(Json.bytes(peer.flushSends().get()));
        });
    }

    /** Tells the senders, once. Called after the gate has closed, so that a peer which this misses hears it when it greets. */
    synchronized Map<Peer, CompletableFuture<Boolean>> begin() {
        if (notices == null) {
            notices = tell(node.peers().all(), node.inbound().openDuringDrain());
        }
        return notices;
    }

    private static Map<Peer, CompletableFuture<Boolean>> tell(Collection<Peer> peers, Set<String> stillOpen) {
        Map<Peer, CompletableFuture<Boolean>> answers = new HashMap<>();
        peers.stream().filter(Peer::expectsDrainNotice).forEach(peer -> answers.put(peer, tell(peer, stillOpen, true)));
        return answers;
    }

    /**
     * Gives true once all of the peer's sends have been read, and false if it cannot say. A connection may have died unnoticed
     * while idle, so a notice that fails gets a second try.
     */
    private static CompletableFuture<Boolean> tell(Peer peer, Set<String> stillOpen, boolean mayRetry) {
        try {
            return peer.sendBack(Headers.Mode.UNARY, NOTICE, Json.object(STILL_OPEN, stillOpen), Deadline.FOREVER)
                    .result
                    .thenCompose(answer -> saysUnread(answer)
                            ? tell(peer, stillOpen, mayRetry)
                            : CompletableFuture.completedFuture(true))
                    .exceptionallyCompose(failure ->
                            mayRetry ? tell(peer, stillOpen, false) : CompletableFuture.completedFuture(false));
        } catch (UncheckedIOException unreachable) {
            return CompletableFuture.completedFuture(false);
        }
    }

    /** Whether an answer to a notice or a goodbye says that some of the peer's sends have yet to be read. */
    static boolean saysUnread(byte[] answer) {
        return new String(answer, UTF_8).equals("false");
    }

    /** Whether to admit a send that the closed gate turned away. Nothing can stop a Rust peer's, so those are refused. */
    boolean admits(WorkerId sender) {
        Peer peer = node.peers().known(sender);
        if (peer == null || !peer.isMuster()) {
            return false;
        }
        admitted.incrementAndGet();
        if (peer.lacksSendFence() && stoppedByGoodbye.add(sender)) {
            try {
                var unused = peer.sayGoodbye();
            } catch (IOException gone) {
                LOG.debug("No goodbye to {}", peer, gone);
            }
        }
        return true;
    }

    /** Waits until every send that has left its sender has been admitted. */
    void await(Deadline deadline) throws InterruptedException {
        Map<Peer, CompletableFuture<Boolean>> answers = begin();
        // A frozen peer must leave time for the goodbye to the others.
        node.silence().await(answers, deadline, deadline.remaining().dividedBy(2));
        node.inbound().countExemptApart();
        if (answers.values().stream().allMatch(answer -> answer.getNow(false))
                && node.peers().all().stream().noneMatch(Peer::lacksSendFence)) {
            return;
        }
        // A sender that has died, is frozen or knows no notice cannot say which of its sends was the last.
        for (long seen = -1; seen != admitted.get() && !deadline.hasPassed(); ) {
            seen = admitted.get();
            node.silence().awaitIdle(node.inbound().gate(), deadline);
            Thread.sleep(Deadline.shorter(QUIET, deadline.remaining()));
        }
    }

    /** Once nothing more is admitted: reads what these peers had sent, so that each send that is lost is counted. */
    void readRest(Collection<Peer> peers) throws InterruptedException {
        node.silence().await(tell(peers, Set.of()), Deadline.after(LONGEST_COUNT), LONGEST_COUNT.dividedBy(2));
    }
}
