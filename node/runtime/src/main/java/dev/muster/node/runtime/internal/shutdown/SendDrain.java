package dev.muster.node.runtime.internal.shutdown;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.Dispatch;
import dev.muster.node.WorkerId;
import dev.muster.node.runtime.internal.dispatch.Admission;
import dev.muster.node.runtime.internal.dispatch.Handlers;
import dev.muster.node.runtime.internal.peer.Greetings;
import dev.muster.node.runtime.internal.peer.Headers;
import dev.muster.node.runtime.internal.peer.Peer;
import dev.muster.node.runtime.internal.peer.PeerTable;
import dev.muster.node.runtime.internal.peer.SendFence;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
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
public final class SendDrain {
    private static final Logger LOG = LoggerFactory.getLogger(SendDrain.class);

    /** A connection that is not paused, and brings no send for this long, is taken to hold no more. */
    private static final Duration QUIET = Duration.ofMillis(100);

    /** Refusing is quick, so this is enough to read all that the sockets hold. */
    private static final Duration LONGEST_COUNT = Duration.ofSeconds(2);

    /** For the waits of a goodbye that no budget bounds. */
    static final Duration LONGEST_GOODBYE = Duration.ofSeconds(30);

    private final PeerTable peers;
    private final Handlers handlers;
    private final Admission admission;
    private final FrozenPeerDetector frozenPeers;
    private final AtomicLong admitted = new AtomicLong();
    private final Set<WorkerId> stoppedByGoodbye = ConcurrentHashMap.newKeySet();
    private @Nullable Map<Peer, CompletableFuture<Boolean>> notices;

    public SendDrain(PeerTable peers, Handlers handlers, Admission admission, FrozenPeerDetector frozenPeers) {
        this.peers = peers;
        this.handlers = handlers;
        this.admission = admission;
        this.frozenPeers = frozenPeers;
    }

    /** Installs the sender's side: the handlers for a draining peer's notice and goodbye. */
    public void install() {
        handlers.serveSystem(Greetings.DRAIN, Dispatch.virtualThread().duringDrain(), request -> {
            Peer peer = peers.known(request.sender());
            if (peer == null) {
                return null;
            }
            peer.stopSendsExcept(request.json().get(Greetings.STILL_OPEN).list(JsonValue::string));
            return ByteBuffer.wrap(Json.bytes(peer.flushSends().get()));
        });
        handlers.serveSystem(Greetings.GOODBYE, Dispatch.virtualThread().duringDrain(), request -> {
            Peer peer = peers.known(request.sender());
            return peer == null ? null : ByteBuffer.wrap(Json.bytes(answerGoodbye(peer)));
        });
    }

    /** Returns false if the sends that had left are still unread after a while. The peer then says goodbye again. */
    private static boolean answerGoodbye(Peer peer) throws InterruptedException, ExecutionException, TimeoutException {
        peer.sends.closeExcept(List.of());
        CompletableFuture<Boolean> settled = peer.saidGoodbye();
        // A send is settled once it has left, and one to a handler that passes the gate may still be unread.
        // If their connection is lost there is nothing to flush, but calls may yet be answered.
        if (!peer.flushSends().exceptionally(lost -> true).get()) {
            return false;
        }
        return settled.get(LONGEST_GOODBYE.toNanos(), NANOSECONDS);
    }

    /** Closes the gate and tells the senders, once. The gate comes first, so that a peer which this misses hears it when it greets. */
    public synchronized Map<Peer, CompletableFuture<Boolean>> begin() {
        admission.gate().beginDrain();
        if (notices == null) {
            notices = tell(peers.all(), handlers.openDuringDrain());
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
            return peer.sendOnReplyChannel(
                            Headers.Mode.UNARY,
                            Greetings.DRAIN,
                            Json.object(Greetings.STILL_OPEN, stillOpen),
                            Deadline.FOREVER)
                    .result
                    .thenCompose(answer -> Greetings.saysUnread(answer)
                            ? tell(peer, stillOpen, mayRetry)
                            : CompletableFuture.completedFuture(true))
                    .exceptionallyCompose(failure ->
                            mayRetry ? tell(peer, stillOpen, false) : CompletableFuture.completedFuture(false));
        } catch (UncheckedIOException unreachable) {
            return CompletableFuture.completedFuture(false);
        }
    }

    /** Whether to admit a send that the closed gate turned away. Nothing can stop a Rust peer's, so those are refused. */
    public boolean admits(WorkerId sender) {
        Peer peer = peers.known(sender);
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
        frozenPeers.await(answers, deadline, deadline.remaining().dividedBy(2));
        admission.countExemptApart();
        if (answers.values().stream().allMatch(answer -> answer.getNow(false))
                && peers.all().stream().noneMatch(Peer::lacksSendFence)) {
            return;
        }
        // A sender that has died, is frozen or knows no notice cannot say which of its sends was the last.
        for (long seen = -1; seen != admitted.get() && !deadline.hasPassed(); ) {
            seen = admitted.get();
            frozenPeers.awaitIdle(admission.gate(), deadline);
            Thread.sleep(Deadline.shorter(QUIET, deadline.remaining()));
        }
    }

    /**
     * Each peer stops sending, and answers once its calls here have settled and its sends have been read. So none is cut off by
     * the teardown. Returns those that did not answer.
     */
    List<Peer> sayGoodbye(Deadline deadline) throws InterruptedException {
        handlers.beginGoodbye();
        Map<Peer, CompletableFuture<?>> answers = new LinkedHashMap<>();
        for (Peer peer : peers.all()) {
            try {
                if (peer.expectsGoodbye() && (!peers.isSelf(peer.worker) || peer.sends.wasUsed())) {
                    answers.put(peer, peer.sayGoodbye());
                }
            } catch (IOException gone) {
                LOG.debug("No goodbye to {}", peer, gone);
            }
        }
        return frozenPeers.await(answers, deadline, Deadline.FOREVER);
    }

    /** Call this once nothing more is admitted. It reads what these peers had sent, so that each send that is lost is counted. */
    void readRest(Collection<Peer> peers) throws InterruptedException {
        frozenPeers.await(tell(peers, Set.of()), Deadline.after(LONGEST_COUNT), LONGEST_COUNT.dividedBy(2));
    }
}
