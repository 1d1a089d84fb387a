package dev.muster.hub.server.internal.frontend;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.internal.registry.LruMaps;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.callers.CallerEvent;
import dev.muster.hub.server.internal.callers.CallerSessions;
import dev.muster.hub.server.internal.catalog.ServiceKey;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Makes sure that the cluster knows of a poller before it is given a list. One entry in the log covers its reads for a few
 * seconds, and is renewed in the background, so most reads wait for nothing. Thread-safe.
 */
public final class PollerLeases {
    private static final Duration TERM = Duration.ofSeconds(4);
    private static final int MAX_NAMED = 32_768;
    private static final int MAX_AGENT_CHARS = 48;
    private static final int MAX_AGENTS_PER_ADDRESS = 32;
    private static final int TICKS_PER_SWEEP = 10;
    private static final CompletableFuture<Boolean> COVERED = CompletableFuture.completedFuture(true);

    private final CallerSessions sessions;
    private final Map<Key, Lease> leases = new ConcurrentHashMap<>();
    private final Map<InetAddress, Set<String>> agents = LruMaps.map(MAX_NAMED);
    private int ticks;

    /**
     * One that reads a list and keeps it.
     *
     * @param agent the program, as it names itself
     * @param address null for all that the hub has no room to tell apart
     * @param cache how long it may go on using what one read showed
     */
    public record Poller(
            String protocol, String agent, @Nullable InetAddress address, Duration cache) {
        /** Takes the first word of a {@code User-Agent}. */
        public static Poller of(String protocol, String userAgent, InetAddress address, Duration cache) {
            int space = userAgent.indexOf(' ');
            return new Poller(
                    protocol,
                    userAgent.substring(0, Math.min(space < 0 ? userAgent.length() : space, MAX_AGENT_CHARS)),
                    address,
                    cache);
        }

        /** Prometheus finds targets to scrape, and sends them no calls. */
        public boolean routes() {
            return !agent.startsWith("Prometheus/");
        }

        String name() {
            return address == null
                    ? CallerEvent.Polled.UNNAMED
                    : (agent.isEmpty() ? "a client" : Text.escape(agent)) + " at " + address.getHostAddress();
        }
    }

    private record Key(ServiceKey service, Poller poller) {}

    private static final class Lease {
        volatile long endsNanos = System.nanoTime();
        volatile CompletableFuture<Boolean> renewal = COVERED;
    }

    public PollerLeases(CallerSessions sessions) {
        this.sessions = sessions;
    }

    /**
     * Completes when the poller may be given the service's list, which must be taken after that. What depends on it must not
     * run on the completing thread. It fails with the {@link HubException} to answer.
     *
     * @param service {@link ServiceKey#everyIn} for a whole namespace
     * @param staysFor how long its request will wait for a change, and so keep the list current
     */
    public CompletableFuture<Boolean> cover(ServiceKey service, Poller poller, Duration staysFor) {
        if (!poller.routes()) {
            return COVERED;
        }
        Key key = new Key(service, poller);
        Lease lease = leases.get(key);
        if (lease == null) {
            key = leases.size() < MAX_NAMED && hasRoomFor(poller)
                    ? key
                    : new Key(service, new Poller(poller.protocol(), "", null, poller.cache()));
            lease = leases.computeIfAbsent(key, absent -> new Lease());
        }
        long left = lease.endsNanos - System.nanoTime();
        if (left >= staysFor.toNanos() + TERM.toNanos() / 4) {
            return COVERED;
        }
        CompletableFuture<Boolean> renewal = renew(key, lease, staysFor.plus(TERM));
        return left > 0 ? COVERED : renewal;
    }

    /** One address must not fill the log, or the room for names, by calling itself something new each time. */
    private boolean hasRoomFor(Poller poller) {
        Set<String> known =
                agents.computeIfAbsent(requireNonNull(poller.address()), address -> ConcurrentHashMap.newKeySet(1));
        if (known.size() < MAX_AGENTS_PER_ADDRESS) {
            known.add(poller.agent());
        }
        return known.contains(poller.agent());
    }

    /** Runs {@code read} once the poller is {@linkplain #cover covered}: at once if it is, and otherwise on another thread. */
    public <T> CompletableFuture<T> whenCovered(
            ServiceKey service, Poller poller, Duration staysFor, Supplier<T> read) {
        CompletableFuture<Boolean> covered = cover(service, poller, staysFor);
        return covered.isDone()
                ? covered.thenApply(done -> read.get())
                : covered.thenApplyAsync(done -> read.get(), Thread::startVirtualThread);
    }

    private CompletableFuture<Boolean> renew(Key key, Lease lease, Duration term) {
        synchronized (lease) {
            if (lease.renewal.isDone()) {
                long ends = System.nanoTime() + term.toNanos();
                Poller poller = key.poller();
                lease.renewal = sessions.polled(new CallerEvent.Polled(
                                key.service(), poller.name(), poller.protocol(), term, poller.cache()))
                        .thenApply(applied -> {
                            lease.endsNanos = ends;
                            return true;
                        })
                        .orTimeout(TERM.toMillis(), MILLISECONDS)
                        .exceptionally(failure -> {
                            throw HubException.notReady("the hub could not record this caller: try again");
                        });
            }
            return lease.renewal;
        }
    }

    void tick() {
        if (++ticks % TICKS_PER_SWEEP == 0) {
            long now = System.nanoTime();
            leases.values().removeIf(lease -> lease.endsNanos - now < 0 && lease.renewal.isDone());
        }
    }
}
