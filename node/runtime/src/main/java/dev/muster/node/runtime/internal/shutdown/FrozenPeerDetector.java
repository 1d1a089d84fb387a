package dev.muster.node.runtime.internal.shutdown;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.AdmissionGate;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.peer.Call;
import dev.muster.node.runtime.internal.peer.Greetings;
import dev.muster.node.runtime.internal.peer.Headers;
import dev.muster.node.runtime.internal.peer.LargeBodies;
import dev.muster.node.runtime.internal.peer.Peer;
import dev.muster.node.runtime.internal.peer.PeerTable;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * Tells a frozen peer from a slow one during a shutdown, so that the node waits for a slow one as long as it can and for a frozen
 * one only once. A peer that keeps the node waiting is pinged on the connection that is never paused. It is silent from then
 * until it answers or sends any request. Only {@link #heard} may be called from another thread than the shutdown's.
 */
public final class FrozenPeerDetector {
    private static final Duration PING_INTERVAL = Duration.ofMillis(400);
    private static final Duration LONGEST_SILENCE = Duration.ofSeconds(5);

    /** Short enough to have passed when an unconfirmed withdrawal's delay of 2 s ends. */
    private static final Duration LONGEST_SILENCE_IF_NAMED = Duration.ofMillis(1500);

    private final PeerTable peers;

    private final MonotonicClock clock;
    private final Map<WorkerId, Long> silentSinceNanos = new ConcurrentHashMap<>();
    private final Map<WorkerId, Call> pings = new HashMap<>();
    private volatile boolean listening;
    private Set<String> namedCallers = Set.of();

    public FrozenPeerDetector(PeerTable peers, MonotonicClock clock) {
        this.peers = peers;

        this.clock = clock;
    }

    public void heard(long worker) {
        if (listening) {
            silentSinceNanos.remove(new WorkerId(worker));
        }
    }

    /** Waits for the withdrawals, and meanwhile pings the peers that they may name. A quick withdrawal pings nobody. */
    void pingCallersUntil(CompletableFuture<?> withdrawn) throws InterruptedException {
        while (!Futures.awaitDone(withdrawn, PING_INTERVAL)) {
            peers.all().stream()
                    .filter(peer -> peer.callerName() != null && peer.expectsGoodbye())
                    .forEach(this::ping);
        }
    }

    /**
     * Takes the callers that a withdrawal named, each as "name at host". A peer does not know the host that the hub saw, so only
     * the name is kept. Names are not unique, so a name only shortens the silence that is allowed.
     */
    void suspect(Collection<String> callers) {
        namedCallers = callers.stream()
                .map(caller -> caller.replaceFirst("(.*) at .*", "$1"))
                .collect(Collectors.toSet());
    }

    /**
     * Waits for each peer's answer until the deadline, or until the peer is frozen or has been silent for {@code patience}.
     * Returns the peers that have not answered.
     */
    List<Peer> await(Map<Peer, ? extends CompletableFuture<?>> answers, Deadline deadline, Duration patience)
            throws InterruptedException {
        Map<Peer, CompletableFuture<?>> awaited = new HashMap<>(answers);
        for (boolean overdue = false; !deadline.hasPassed(); overdue = true) {
            awaited.values().removeIf(CompletableFuture::isDone);
            awaited.keySet().removeIf(peer -> isFrozen(peer) || isSilentFor(peer, patience));
            if (awaited.isEmpty()) {
                break;
            }
            if (overdue) {
                awaited.keySet().forEach(this::ping);
            }
            Futures.awaitDone(
                    Futures.allOf(awaited.values().stream()), Deadline.shorter(PING_INTERVAL, deadline.remaining()));
        }
        return answers.entrySet().stream()
                .filter(answer -> !answer.getValue().isDone())
                .map(Map.Entry::getKey)
                .toList();
    }

    /** Waits until nothing is in flight. A reply is in flight until it has left, so those to a frozen caller are dropped. */
    void awaitIdle(AdmissionGate gate, Deadline deadline) throws InterruptedException {
        CompletableFuture<Boolean> idle = gate.whenIdle();
        while (!Futures.awaitDone(idle, Deadline.shorter(PING_INTERVAL, deadline.remaining()))
                && !deadline.hasPassed()) {
            for (Peer peer : peers.all()) {
                if (peer.isMuster() && (peer.replies.unsentFrames() > 0 || !peer.stagedReplies.isEmpty())) {
                    dropRepliesIfFrozen(peer);
                    ping(peer);
                }
            }
        }
    }

    /** A connection that still takes frames stays open, since a caller that was only paused will read them. */
    private void dropRepliesIfFrozen(Peer peer) {
        if (isFrozen(peer)) {
            peer.stagedReplies.forEach(LargeBodies.Staged::discard);
            if (peer.replies.hasStalledFor(allowedSilence(peer))) {
                peer.replies.abandon();
            }
        }
    }

    boolean isFrozen(Peer peer) {
        return isSilentFor(peer, allowedSilence(peer));
    }

    /** Whether the peer has the name of a caller that a withdrawal named. */
    boolean isNamed(Peer peer) {
        String name = peer.callerName();
        return name != null && namedCallers.contains(name);
    }

    private Duration allowedSilence(Peer peer) {
        return isNamed(peer) ? LONGEST_SILENCE_IF_NAMED : LONGEST_SILENCE;
    }

    private boolean isSilentFor(Peer peer, Duration time) {
        Long since = silentSinceNanos.get(peer.worker);
        return since != null && Duration.ofNanos(clock.nanos() - since).compareTo(time) >= 0;
    }

    private void ping(Peer peer) {
        listening = true;
        silentSinceNanos.putIfAbsent(peer.worker, clock.nanos());
        Call last = pings.get(peer.worker);
        if (last != null && !last.result.isDone()) {
            return;
        }
        try {
            Call ping = peer.sendOnReplyChannel(Headers.Mode.UNARY, Greetings.PING, Map.of(), Deadline.FOREVER);
            pings.put(peer.worker, ping);
            var unused = ping.whenEnded().thenAccept(answered -> {
                if (answered) {
                    silentSinceNanos.remove(peer.worker);
                }
            });
        } catch (UncheckedIOException unreachable) {
            // It stays silent.
        }
    }
}
