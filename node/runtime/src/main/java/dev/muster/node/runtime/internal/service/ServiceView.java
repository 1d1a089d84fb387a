package dev.muster.node.runtime.internal.service;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.internal.ListedPeer;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** One service's View, with the peers of its endpoints decoded once, and a count of the calls that use it. */
final class ServiceView {
    /** The count of a retired View. Calls still add to it as they are turned away, but can never bring it up to zero. */
    private static final int RETIRED = Integer.MIN_VALUE;

    /** A node can be listed and yet unknown for a moment, as when a hub restarts, so the answer is not kept for good. */
    private static final Duration UNREGISTERED_FOR = Duration.ofMinutes(1);

    final View view;
    final FirstCallQueue firstCalls;

    private final Map<Endpoint, Optional<ListedPeer>> peers = new ConcurrentHashMap<>();
    private final Map<Endpoint, Deadline> unregistered = new ConcurrentHashMap<>();
    private final boolean findsPeers;
    private final AtomicInteger calls = new AtomicInteger();
    private volatile boolean used = true;
    private long lastUsedNanos;

    ServiceView(View.Builder builder, long maxQueuedBytes, boolean findsPeers) {
        this.findsPeers = findsPeers;
        view = builder.onChange(changed -> {
                    Set<Endpoint> listed = Set.copyOf(changed.endpoints());
                    peers.keySet().retainAll(listed);
                    unregistered.keySet().retainAll(listed);
                })
                .follow();
        firstCalls = new FirstCallQueue(view, maxQueuedBytes);
    }

    /** Empty if the endpoint is not a node that this one could call. */
    Optional<ListedPeer> peerOf(Endpoint endpoint) {
        Optional<ListedPeer> known = peers.get(endpoint);
        return known != null
                ? known
                : peers.computeIfAbsent(
                        endpoint, key -> ListedPeer.of(key).filter(peer -> findsPeers || peer.info() != null));
    }

    /** Remembers that an endpoint has an id like a node's, but that the lookup knows no such node. */
    void markUnregistered(Endpoint endpoint, MonotonicClock clock) {
        unregistered.put(endpoint, Deadline.after(UNREGISTERED_FOR, clock));
    }

    boolean isUnregistered(Endpoint endpoint) {
        Deadline until = unregistered.get(endpoint);
        return until != null && !until.hasPassed();
    }

    void forgetUnregistered() {
        unregistered.clear();
    }

    /** Counts a call in until {@link #exit}, unless the View has been retired. */
    boolean tryEnter() {
        return calls.getAndIncrement() >= 0;
    }

    /** After the call's last Pick is closed. */
    void exit() {
        if (!used) {
            used = true;
        }
        calls.decrementAndGet();
    }

    boolean isInUse() {
        return calls.get() > 0;
    }

    /** Succeeds only while no call uses the View, and then none ever will. */
    boolean tryRetire() {
        return calls.compareAndSet(0, RETIRED);
    }

    /** A call only sets a flag, which spares it the clock. So the time counts from when this first saw the flag. */
    synchronized long idleNanos(long nowNanos) {
        if (used || isInUse()) {
            used = false;
            lastUsedNanos = nowNanos;
        }
        return nowNanos - lastUsedNanos;
    }
}
