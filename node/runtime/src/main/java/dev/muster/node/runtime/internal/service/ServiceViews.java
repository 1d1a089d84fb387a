package dev.muster.node.runtime.internal.service;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Selection;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.runtime.internal.peer.Destination;
import dev.muster.node.runtime.internal.peer.PeerTable;
import dev.muster.node.spi.Membership;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The Views of the services that a node calls. One that no call has used for a while is closed, and so are the least recently used
 * when the registry has no room for another. A stale one stays, since its list could not be had again.
 */
public final class ServiceViews {
    private static final Logger LOG = LoggerFactory.getLogger(ServiceViews.class);
    private static final Duration IDLE_LIMIT = Duration.ofMinutes(5);

    /** Views that are refused together make room once. */
    private static final Duration EVICTION_INTERVAL = Duration.ofMillis(20);

    /** An eviction closes one in this many Views more than it needs to, so that the next new services find room. */
    private static final int SPARE_ONE_IN = 16;

    private final Registry registry;
    private final PeerTable peers;
    private final long maxQueuedBytes;
    private final MonotonicClock clock;
    private final Map<String, ServiceView> views = new ConcurrentHashMap<>();
    private Deadline nextEviction = Deadline.after(Duration.ZERO);
    private volatile boolean closed;

    public ServiceViews(Registry registry, PeerTable peers, long maxQueuedBytes, MonotonicClock clock) {
        this.registry = registry;
        this.peers = peers;
        this.maxQueuedBytes = maxQueuedBytes;
        this.clock = clock;
    }

    /** Begins to follow the service at once, so that its first call need not wait. */
    Destination destination(String service, UnaryOperator<Selection> narrow) {
        return new ServiceDestination(peers, clock, this, service, narrow);
    }

    /** The service's View, which stays open at least until the caller has left it with {@link ServiceView#exit}. */
    ServiceView enter(String service) {
        while (true) {
            ServiceView known = views.computeIfAbsent(service, this::follow);
            if (closed) {
                known.view.close();
            }
            if (known.tryEnter()) {
                return known;
            }
            views.remove(service, known);
        }
    }

    private ServiceView follow(String service) {
        return new ServiceView(
                View.builder(registry, service).onError(failure -> failed(service, failure)),
                maxQueuedBytes,
                peers.canLookUp());
    }

    private void failed(String service, Throwable failure) {
        ServiceView refused = views.get(service);
        if (refused == null
                || !(registry instanceof Membership membership && membership.isWatchLimit(failure))
                || !makeRoomFor(refused)) {
            LOG.warn("Following {}: {}", service, Text.describe(failure));
        }
    }

    /** Returns false if there is nothing to close. A View that was refused tries again by itself. */
    private boolean makeRoomFor(ServiceView refused) {
        if (refused.view.status() == View.Status.LOADING && retire(refused)) {
            // No call waits for it, and the first one follows the service again.
            refused.view.close();
            return true;
        }
        List<ServiceView> evicted;
        synchronized (this) {
            if (!nextEviction.hasPassed()) {
                return true;
            }
            evicted = retireLeastRecentlyUsed(Math.max(1, count(View.Status.LOADING)) + views.size() / SPARE_ONE_IN);
            nextEviction = Deadline.after(EVICTION_INTERVAL);
        }
        evicted.forEach(idle -> idle.view.close());
        return !evicted.isEmpty();
    }

    private List<ServiceView> retireLeastRecentlyUsed(int wanted) {
        long now = clock.nanos();
        List<ServiceView> longestIdleFirst = views.values().stream()
                .filter(known -> known.view.status() == View.Status.CURRENT)
                .map(known -> Map.entry(known, known.idleNanos(now)))
                .sorted(Map.Entry.<ServiceView, Long>comparingByValue().reversed())
                .map(Map.Entry::getKey)
                .toList();
        List<ServiceView> retired = new ArrayList<>();
        for (ServiceView candidate : longestIdleFirst) {
            if (retired.size() < wanted && retire(candidate)) {
                retired.add(candidate);
            }
        }
        return retired;
    }

    private boolean retire(ServiceView known) {
        boolean idle = known.tryRetire();
        if (idle) {
            views.remove(known.view.service(), known);
        }
        return idle;
    }

    /** For the sweeping thread, which must not wait for a registry. */
    public void closeIdle() {
        long now = clock.nanos();
        for (ServiceView known : views.values()) {
            if (known.idleNanos(now) >= IDLE_LIMIT.toNanos()
                    && known.view.status() != View.Status.STALE
                    && retire(known)) {
                Thread.ofVirtual().name("muster-idle-view").start(known.view::close);
            }
        }
    }

    int count(View.Status status) {
        return (int) views.values().stream()
                .filter(known -> known.view.status() == status)
                .count();
    }

    void close() {
        closed = true;
        views.values().forEach(known -> known.view.close());
    }
}
