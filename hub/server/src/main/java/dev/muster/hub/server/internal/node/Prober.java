package dev.muster.hub.server.internal.node;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import dev.muster.hub.server.internal.store.ServingClock;
import dev.muster.hub.server.internal.store.TimedStore;
import dev.muster.hub.server.spi.Continuity;
import dev.muster.hub.server.spi.HubStore;
import dev.muster.hub.server.spi.RemovalCause;
import dev.muster.hub.server.spi.StoreEntry;
import dev.muster.node.InstanceId;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Probes each registered node once an interval, and evicts one that fails too often in a row. The probes of a round are
 * spread over the interval and run in parallel, so a stopped peer delays no other.
 *
 * <p>A healthy peer may be unable to use the hub's Unix socket, as from another container or as another user. So one that
 * shares nothing else with the hub lives by its TTL until it has answered once.
 */
public final class Prober {
    private static final Logger LOG = LoggerFactory.getLogger(Prober.class);

    private final HubNode node;
    private final TimedStore writes;
    private final Predicate<InstanceId> isChanging;
    private final HubStore store;
    private final ServingClock clock;
    private final Duration interval;
    private final int maxFailures;
    private final Map<Probed, Integer> failures = new ConcurrentHashMap<>();
    private final Map<Probed, Boolean> answeredBySocket = new ConcurrentHashMap<>();
    private final LogThrottle unanswered = new LogThrottle();
    private final Thread thread = Thread.ofVirtual().name("muster-hub-prober").unstarted(this::run);
    private volatile boolean stopped;

    private record Probed(InstanceId instance, long incarnation) {}

    /** @param isChanging whether a change of an instance is running or queued */
    public Prober(
            HubNode node,
            HubStore store,
            TimedStore writes,
            Predicate<InstanceId> isChanging,
            Settings settings,
            ServingClock clock) {
        this.node = node;
        this.writes = writes;
        this.isChanging = isChanging;
        this.store = store;
        this.clock = clock;
        this.interval = settings.get(Setting.HEARTBEAT_INTERVAL);
        this.maxFailures = Math.max(1, settings.get(Setting.HEARTBEAT_MAX_FAILURES));
    }

    public void start() {
        if (node.id().isPresent()) {
            thread.start();
        }
    }

    public void stop() {
        stopped = true;
        thread.interrupt();
    }

    private void run() {
        try {
            Deadline nextRound = Deadline.after(interval);
            for (long seq = 1; ; seq++) {
                Thread.sleep(nextRound.remaining());
                nextRound = Deadline.after(interval);
                round(seq, nextRound);
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    /** Probes the peers in a fixed order, so that each peer's probes come about one interval apart. */
    private void round(long seq, Deadline ends) throws InterruptedException {
        failures.keySet().removeIf(probed -> !isCurrent(probed) || !writes.leads());
        answeredBySocket.keySet().removeIf(probed -> !isCurrent(probed));
        List<StoreEntry> targets = store.list().stream()
                .filter(entry -> writes.leads() && !entry.record().isPinned() && node.canReach(entry.record()))
                .sorted(Comparator.comparing(StoreEntry::instanceId))
                .toList();
        for (int i = 0; i < targets.size(); i++) {
            Thread.sleep(
                    ends.remaining().minus(interval.dividedBy(targets.size()).multipliedBy(targets.size() - i)));
            StoreEntry target = targets.get(i);
            Thread.ofVirtual().name("muster-hub-probe").start(() -> probe(target, seq));
        }
    }

    private void probe(StoreEntry entry, long seq) {
        Probed probed = new Probed(entry.instanceId(), entry.incarnation());
        if (!isProbeable(probed)) {
            return;
        }
        long absentBefore = clock.absentNanos();
        boolean bySocket = node.sharesOnlySocket(entry.record().peer());
        String problem;
        try {
            problem = node.probe(entry.record().peer(), seq) ? null : "it says that it is not registered";
            if (bySocket) {
                answeredBySocket.put(probed, true);
            }
        } catch (HubException e) {
            problem = Text.describe(e);
            if (bySocket && !hasAnsweredBySocket(probed, problem)) {
                return;
            }
        }
        try {
            if (problem == null) {
                failures.remove(probed);
                writes.touch(probed.instance(), probed.incarnation());
            } else if (isProbeable(probed)
                    && !wasAbsentSince(absentBefore)
                    && failures.merge(probed, 1, Integer::sum) >= maxFailures) {
                LOG.warn("Evicting {} after {} failed probes: {}", probed.instance(), maxFailures, problem);
                writes.remove(probed.instance(), probed.incarnation(), RemovalCause.FAILED_PROBES);
            }
        } catch (HubException storeFailed) {
            LOG.debug("The next probe of {} will try again", probed.instance(), storeFailed);
        }
    }

    /** Whether the peer has ever answered over its socket. If it has not, this logs its first failure. */
    private boolean hasAnsweredBySocket(Probed probed, String problem) {
        Boolean before = answeredBySocket.putIfAbsent(probed, false);
        if (before == null) {
            LOG.atLevel(unanswered.level())
                    .log(
                            "{} does not answer over its Unix socket, and expires unless it sends HTTP heartbeats. Each"
                                    + " side must be able to open the other's socket; node_socket moves the hub's. {}",
                            probed.instance(),
                            problem);
        }
        return before != null && before;
    }

    /** A peer is not probed during a change, since until it has its answer it may say that it is not registered. */
    private boolean isProbeable(Probed probed) {
        return !stopped
                && writes.leads()
                && isCurrent(probed)
                && !isChanging.test(probed.instance())
                && store.continuity() == Continuity.LIVE;
    }

    private boolean isCurrent(Probed probed) {
        StoreEntry entry = store.get(probed.instance());
        return entry != null && entry.incarnation() == probed.incarnation();
    }

    /** A probe that the hub itself slept through says nothing about the peer. */
    private boolean wasAbsentSince(long absentBefore) {
        return clock.absentNanos() - absentBefore > interval.toNanos() / 10;
    }
}
