package dev.muster.node.runtime.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.WorkerId;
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
 * when its connection ends. It is lost after two failures in a row, so that a pause of this process condemns nobody.
 */
public final class Vigil {
    private static final int STRIKES = 2;

    private final NodeCore node;
    private final Duration interval;
    private final Map<WorkerId, Watch> watches = new ConcurrentHashMap<>();

    /** Hears on a thread of the vigil's. */
    public interface Watcher {
        /** The last thing that it hears. */
        void lost(String why);

        /** The peer is there, but a connection has been replaced, and messages may have been lost with the old one. */
        default void reconnected() {}
    }

    private final class Watch {
        private final Set<Watcher> watchers = ConcurrentHashMap.newKeySet();
        private final WorkerId worker;
        private volatile boolean probing;
        private Deadline due = Deadline.after(interval, node.clock());
        private List<Object> connections;

        Watch(WorkerId worker) {
            this.worker = worker;
            this.connections = node.peers().get(worker).backChannels();
        }

        void sweep() {
            if (!probing && (due.hasPassed() || node.peers().get(worker).lacksBackChannel())) {
                probing = true;
                Thread.ofVirtual().name("muster-vigil").start(this::probe);
            }
        }

        private void probe() {
            try {
                Peer peer = node.peers().get(worker);
                String failure = failure(peer, STRIKES);
                if (failure != null) {
                    watches.remove(worker, this);
                    watchers.forEach(watcher -> watcher.lost(failure));
                } else if (!connections.equals(peer.backChannels())) {
                    connections = peer.backChannels();
                    watchers.forEach(Watcher::reconnected);
                }
            } finally {
                due = Deadline.after(interval, node.clock());
                probing = false;
            }
        }

        private @Nullable String failure(Peer peer, int strikes) {
            try {
                peer.resolve();
                Greetings.probe(node, peer, interval.multipliedBy(2)).join();
                return null;
            } catch (IOException | RuntimeException e) {
                return strikes > 1 ? failure(peer, strikes - 1) : Wire.explain(e);
            }
        }
    }

    Vigil(NodeCore node, Duration interval) {
        this.node = node;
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

    void sweep() {
        watches.values().forEach(Watch::sweep);
    }
}
