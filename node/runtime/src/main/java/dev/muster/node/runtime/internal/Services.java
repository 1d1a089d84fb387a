package dev.muster.node.runtime.internal;

import dev.muster.discovery.Discovery;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.Monitor;
import dev.muster.discovery.internal.Tasks;
import dev.muster.node.Messenger;
import dev.muster.node.PeerInfo;
import dev.muster.node.internal.Peers;
import dev.muster.node.spi.Membership;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A node's dealings with its registry: the services that it serves, and those that it calls. */
public final class Services {
    private final NodeCore node;
    private final @Nullable Registry registry;
    private final Monitor monitor = new Monitor();
    private final Map<String, Hold> holds = new TreeMap<>();
    private final Map<String, Followed> followed = new ConcurrentHashMap<>();
    private volatile @Nullable Membership joined;
    private volatile boolean mayServe;
    private volatile boolean withdrawing;
    private volatile boolean closed;

    /** A service's View, with the peers of its endpoints decoded once. */
    public static final class Followed {
        private final Map<Endpoint, Optional<PeerInfo>> peers = new ConcurrentHashMap<>();
        private final View view;
        private final LoadingQueue firstCalls;

        private Followed(Discovery discovery, String service, long maxQueuedBytes) {
            view = View.builder(discovery, service)
                    .onChange(changed -> peers.keySet().retainAll(Set.copyOf(changed.endpoints())))
                    .follow();
            firstCalls = new LoadingQueue(view, maxQueuedBytes);
        }

        LoadingQueue firstCalls() {
            return firstCalls;
        }

        View view() {
            return view;
        }

        Optional<PeerInfo> peerOf(Endpoint endpoint) {
            Optional<PeerInfo> known = peers.get(endpoint);
            return known != null ? known : peers.computeIfAbsent(endpoint, Peers::of);
        }
    }

    public Services(NodeCore node, @Nullable Registry registry) {
        this.node = node;
        this.registry = registry;
    }

    public void join(Messenger messenger) {
        if (registry instanceof Membership membership) {
            membership.join(messenger);
            joined = membership;
        }
        mayServe = true;
    }

    public Hold serve(String service, int weight, Map<String, String> metadata) {
        if (!mayServe) {
            throw notJoined();
        }
        Membership membership = joined;
        Registrar registrar = membership != null ? membership.memberships() : registry();
        try (var held = monitor.enter()) {
            Hold existing = holds.get(service);
            if (withdrawing || (existing != null && existing.status() != Hold.Status.CLOSED)) {
                throw new IllegalStateException(
                        withdrawing ? "the node is shutting down" : "the node already serves " + service);
            }
            Hold hold = Hold.of(registrar, service, Peers.listed(Peers.endpoint(node.self()), weight, metadata));
            holds.put(service, hold);
            return hold;
        }
    }

    public Followed view(String service) {
        Followed known = followed.get(service);
        if (known == null) {
            known = followed.computeIfAbsent(
                    service,
                    name -> new Followed(registry(), name, node.limits().queuedBytes()));
            if (closed) {
                known.view.close();
            }
        }
        return known;
    }

    int count(View.Status status) {
        return (int) followed.values().stream()
                .filter(service -> service.view.status() == status)
                .count();
    }

    private Registry registry() {
        if (registry == null) {
            throw notJoined();
        }
        return registry;
    }

    private static IllegalStateException notJoined() {
        return new IllegalStateException("the node has joined no registry: call join() on its builder");
    }

    /** Leaves every service at once. */
    Map<String, Withdrawal> withdraw(Duration timeout) {
        Map<String, CompletableFuture<Withdrawal>> leaving = new TreeMap<>();
        try (var held = monitor.enter()) {
            withdrawing = true;
            holds.forEach((service, hold) -> leaving.put(
                    service,
                    CompletableFuture.supplyAsync(
                            () -> hold.withdraw(timeout), task -> Tasks.start("muster-withdrawal", task))));
        }
        Map<String, Withdrawal> results = new TreeMap<>();
        leaving.forEach((service, withdrawal) -> results.put(service, withdrawal.join()));
        return results;
    }

    /** The last step, since a draining handler may call other services until then. */
    void leave() {
        closed = true;
        followed.values().forEach(service -> service.view.close());
        Membership membership = joined;
        if (membership != null) {
            membership.leave();
        }
    }
}
