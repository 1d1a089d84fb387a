package dev.muster.node.runtime.internal.service;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.Registry;
import dev.muster.discovery.Selection;
import dev.muster.discovery.View;
import dev.muster.discovery.Withdrawal;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.node.Messenger;
import dev.muster.node.internal.ListedPeer;
import dev.muster.node.internal.Peers;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.peer.Destination;
import dev.muster.node.runtime.internal.peer.LocalPeer;
import dev.muster.node.spi.Membership;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's use of its registry: the services that it serves, and those that it calls. */
public final class Services {
    private static final Logger LOG = LoggerFactory.getLogger(Services.class);

    private final LocalPeer self;
    private final @Nullable Registry registry;
    private final Settings settings;
    private final Monitor monitor = new Monitor();
    private final Map<String, Hold> holds = new TreeMap<>();
    private final @Nullable ServiceViews views;
    private volatile @Nullable Membership joined;
    private volatile boolean mayServe;
    private volatile boolean withdrawing;

    /** How the node is listed. */
    public record Settings(boolean waitsForRegistry, Duration warmUp) {}

    /** @param views null if the registry is */
    public Services(LocalPeer self, @Nullable Registry registry, @Nullable ServiceViews views, Settings settings) {
        this.settings = settings;
        this.self = self;
        this.registry = registry;
        this.views = views;
    }

    public void join(Messenger messenger) {
        if (registry instanceof Membership membership) {
            if (settings.waitsForRegistry()) {
                membership.joinInBackground(messenger);
            } else {
                membership.join(messenger);
            }
            joined = membership;
        }
        mayServe = true;
    }

    public Hold serve(String service, int weight, Map<String, String> metadata) {
        if (!mayServe) {
            throw notJoined();
        }
        Membership membership = joined;
        Registrar registrar = membership != null ? membership.memberships() : ifJoined(registry);
        try (var held = monitor.enter()) {
            Hold existing = holds.get(service);
            if (withdrawing || (existing != null && existing.status() != Hold.Status.CLOSED)) {
                throw new IllegalStateException(
                        withdrawing ? "the node is shutting down" : "the node already serves " + service);
            }
            Endpoint endpoint = Peers.listed(ListedPeer.endpoint(self.info()), weight, metadata);
            Hold.Builder builder = Hold.builder(registrar, service, endpoint).warmUp(settings.warmUp());
            Hold hold = (settings.waitsForRegistry() ? builder.waitForRegistry() : builder).start();
            holds.put(service, hold);
            if (membership == null && Peers.of(hold.endpoint()).isEmpty()) {
                LOG.warn(
                        "This node's address is too long for an endpoint of {}, so its longest transports are left out."
                                + " Only callers with a peerLookup can use those.",
                        service);
            }
            return hold;
        }
    }

    public Destination destination(String service, UnaryOperator<Selection> narrow) {
        return ifJoined(views).destination(service, narrow);
    }

    public int count(View.Status status) {
        return views == null ? 0 : views.count(status);
    }

    private static <T> T ifJoined(@Nullable T part) {
        if (part == null) {
            throw notJoined();
        }
        return part;
    }

    private static IllegalStateException notJoined() {
        return new IllegalStateException("the node has joined no registry: call join() on its builder");
    }

    /** Leaves every service at once. */
    public CompletableFuture<Map<String, Withdrawal>> withdraw(Duration timeout) {
        Map<String, CompletableFuture<Withdrawal>> leaving = new TreeMap<>();
        try (var held = monitor.enter()) {
            withdrawing = true;
            holds.forEach((service, hold) -> leaving.put(
                    service,
                    CompletableFuture.supplyAsync(
                            () -> hold.withdraw(timeout),
                            task -> Thread.ofVirtual().name("muster-withdrawal").start(task))));
        }
        return Futures.allOf(leaving.values().stream()).thenApply(all -> {
            Map<String, Withdrawal> results = new TreeMap<>();
            leaving.forEach((service, withdrawal) -> results.put(service, withdrawal.join()));
            return results;
        });
    }

    /** Closes the Views and unregisters. This comes last, since a draining handler may call other services until then. */
    public void leave() {
        if (views != null) {
            views.close();
        }
        Membership membership = joined;
        if (membership != null) {
            membership.leave();
        }
    }
}
