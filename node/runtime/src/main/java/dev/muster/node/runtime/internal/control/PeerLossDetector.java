package dev.muster.node.runtime.internal.control;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.WorkerId;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.peer.Greetings;
import dev.muster.node.runtime.internal.peer.Peer;
import dev.muster.node.runtime.internal.peer.PeerTable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Notices the loss of peers that something here waits on with no call under way. Each is greeted at an interval, and at once
 * when its connection ends. It is lost after two failures in a row, so that a pause of this process alone loses no peer.
 */
public final class PeerLossDetector {
    private static final int MAX_FAILURES = 2;

    private final PeerTable peers;
    private final MonotonicClock clock;
    private final Duration interval;
    private final Map<WorkerId, Watch> watches = new ConcurrentHashMap<>();

    /** Is called on a thread of the detector's. */
    public interface Watcher {
        /** The peer is lost. No call follows this one. */
        void lost(String why);

        /** The peer is there, but a connection has been replaced, and messages may have been lost with the old one. */
        default void reconnected() {}
    }

    private final class Watch {
        private final Set<Watcher> watchers = ConcurrentHashMap.newKeySet();
        private final WorkerId worker;
        private volatile boolean probing;
        private Deadline due = Deadline.after(interval, clock);
        private List<Object> connections;

        Watch(WorkerId worker) {
            this.worker = worker;
            this.connections = peers.get(worker).replyConnections();
        }

        void sweep() {
            if (!probing && (due.hasPassed() || peers.get(worker).lacksReplyConnection())) {
                probing = true;
                Thread.ofVirtual().name("muster-peer-probe").start(this::probe);
            }
        }

        private void probe() {
            try {
                Peer peer = peers.get(worker);
                String failure = failure(peer, MAX_FAILURES);
                if (failure != null) {
                    watches.remove(worker, this);
                    watchers.forEach(watcher -> watcher.lost(failure));
                } else if (!connections.equals(peer.replyConnections())) {
                    connections = peer.replyConnections();
                    watchers.forEach(Watcher::reconnected);
                }
            } finally {
                due = Deadline.after(interval, clock);
                probing = false;
            }
        }

        private @Nullable String failure(Peer peer, int tries) {
            try {
                peer.resolve();
                Greetings.probe(peer, interval.multipliedBy(2)).join();
                return null;
            } catch (IOException | RuntimeException e) {
                return tries > 1 ? failure(peer, tries - 1) : Futures.explain(e);
            }
        }
    }

    public PeerLossDetector(PeerTable peers, MonotonicClock clock, Duration interval) {
        this.peers = peers;
        this.clock = clock;
        this.interval = interval;
    }

    /** Watches until {@code until} completes, one way or the other. */
    public void watch(WorkerId worker, CompletableFuture<?> until, Watcher watcher) {
        watches.compute(worker, (id, known) -> {
            Watch watch = known == null ? new Watch(worker) : known;
            watch.watchers.add(watcher);
            return watch;
        });
        var unused = until.whenComplete((result, failure) -> watches.computeIfPresent(worker, (id, watch) -> {
            watch.watchers.remove(watcher);
            return watch.watchers.isEmpty() ? null : watch;
        }));
    }

    public void sweep() {
        watches.values().forEach(Watch::sweep);
    }
}
