package dev.muster.bench.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.LeaseExpiredException;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.View;
import dev.muster.hub.client.HubClient;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/** Holds in a hundred services, with a View of each service, which count what befalls them. They last as long as this process. */
final class HoldFleet {
    private static final int SERVICES = 100;
    private static final int CLIENTS = 10;
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final AtomicInteger evicted = new AtomicInteger();
    private final AtomicInteger registeredAgain = new AtomicInteger();
    private final AtomicInteger shrunk = new AtomicInteger();
    private final Set<String> registered = ConcurrentHashMap.newKeySet();
    private final Set<String> renewed = ConcurrentHashMap.newKeySet();
    private final int holds;

    record Losses(int evicted, int registeredAgain, int removalsSeen) {}

    /** Returns once each Hold has renewed, and each View is loaded. */
    HoldFleet(String uri, int holds, Duration ttl) throws InterruptedException {
        this.holds = holds;
        List<HubClient> clients =
                Stream.generate(() -> HubClient.connect(uri)).limit(CLIENTS).toList();
        List<Registrar> registrars =
                clients.stream().<Registrar>map(Counting::new).toList();
        for (int i = 0; i < holds; i++) {
            Hold.builder(
                            registrars.get(i % CLIENTS),
                            "s" + i % SERVICES,
                            Endpoint.of("10.0.0.1", 80).withId("h" + i))
                    .ttl(ttl)
                    .waitForRegistry()
                    .onError(failure -> evicted.addAndGet(failure instanceof LeaseExpiredException ? 1 : 0))
                    .start();
            // A fleet grows gradually; only its return is all at once.
            LockSupport.parkNanos(MILLISECONDS.toNanos(2));
        }
        awaitAllRenewed();
        for (int i = 0; i < SERVICES; i++) {
            AtomicInteger size = new AtomicInteger();
            View.builder(clients.get(i % CLIENTS), "s" + i)
                    .onError(failure -> {})
                    .onChange(view -> shrunk.addAndGet(
                            view.endpoints().size()
                                            < size.getAndSet(view.endpoints().size())
                                    ? 1
                                    : 0))
                    .follow()
                    .awaitLoaded(PATIENCE);
        }
    }

    /** Those since the last call. */
    Losses takeLosses() {
        return new Losses(evicted.getAndSet(0), registeredAgain.getAndSet(0), shrunk.getAndSet(0));
    }

    void awaitAllRenewed() {
        renewed.clear();
        long start = System.nanoTime();
        while (renewed.size() < holds) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IllegalStateException(
                        "only " + renewed.size() + " Holds are back, and " + evicted + " were evicted");
            }
            LockSupport.parkNanos(MILLISECONDS.toNanos(10));
        }
    }

    /** Notes each registration and renewal that a hub took. */
    private final class Counting implements Registrar {
        private final HubClient client;

        Counting(HubClient client) {
            this.client = client;
        }

        @Override
        public void renew(Lease lease) {
            client.renew(lease);
            renewed.add(lease.endpoint().id());
        }

        @Override
        public Lease register(String service, Endpoint endpoint, Duration ttl) {
            return noted(client.register(service, endpoint, ttl));
        }

        @Override
        public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
            return client.registerIfAbsent(service, endpoint, ttl).map(this::noted);
        }

        private Lease noted(Lease lease) {
            registeredAgain.addAndGet(registered.add(lease.endpoint().id()) ? 0 : 1);
            return lease;
        }

        @Override
        public void deregister(Lease lease) {
            client.deregister(lease);
        }

        @Override
        public Subscription onRestart(Runnable listener) {
            return client.onRestart(listener);
        }
    }
}
