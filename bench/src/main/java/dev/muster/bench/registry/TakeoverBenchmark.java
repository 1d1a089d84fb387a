package dev.muster.bench.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Hold;
import dev.muster.discovery.Lease;
import dev.muster.discovery.LeaseExpiredException;
import dev.muster.discovery.Registrar;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.text.Durations;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.Ports;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Times a standby's takeover under a fleet of Holds which all return at once. The arguments are their number and
 * their TTL. One process renews them all on the hub's own cores, which bounds how short that can be.
 */
public final class TakeoverBenchmark {
    private static final int SERVICES = 100;
    private static final int CLIENTS = 10;
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final AtomicInteger evicted = new AtomicInteger();
    private final AtomicInteger shrunk = new AtomicInteger();
    private final Set<String> renewed = ConcurrentHashMap.newKeySet();
    private final int holds;
    private final Duration ttl;

    private TakeoverBenchmark(int holds, Duration ttl) {
        this.ttl = ttl;
        this.holds = holds;
    }

    public static void run(List<String> args) throws Exception {
        try (EtcdCluster etcd = EtcdCluster.start(1)) {
            new TakeoverBenchmark(
                            args.size() > 0 ? Integer.parseInt(args.get(0)) : 10_000,
                            Durations.parse(args.size() > 1 ? args.get(1) : "30s"))
                    .run(etcd);
        }
    }

    private void run(EtcdCluster etcd) throws InterruptedException {
        try (EtcdHub first = EtcdHub.standBy(etcd, Ports.free(), Ports.free()).awaitReady();
                EtcdHub second = EtcdHub.standBy(etcd, Ports.free(), Ports.free())) {
            startFleet("hub://127.0.0.1:" + first.publicPort() + ",127.0.0.1:" + second.publicPort());
            System.out.printf(
                    "%,d Holds, TTL %s; Java %s, %d cores, etcd %s; seconds from the signal%n",
                    holds,
                    Text.duration(ttl),
                    Runtime.version().feature(),
                    Runtime.getRuntime().availableProcessors(),
                    etcd.version());
            System.out.println("Evicted before any takeover: " + evicted.getAndSet(0));
            takeOver("KILL", first, second);
            try (EtcdHub third = EtcdHub.standBy(etcd, first.publicPort(), first.controlPort())) {
                awaitAllRenewed();
                takeOver("TERM", second, third);
            }
        }
    }

    private void startFleet(String uri) throws InterruptedException {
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

    private void takeOver(String signal, EtcdHub active, EtcdHub standby) throws InterruptedException {
        long start = System.nanoTime();
        active.process().signal(signal);
        standby.awaitReady();
        double ready = (System.nanoTime() - start) / 1e9;
        awaitAllRenewed();
        System.out.printf(
                "SIG%s: standby ready %.1f, all back %.1f; evicted %d, removals seen by Views %d%n",
                signal, ready, (System.nanoTime() - start) / 1e9, evicted.getAndSet(0), shrunk.getAndSet(0));
    }

    private void awaitAllRenewed() {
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

    /** Notes each renewal that a hub took. */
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
            return client.register(service, endpoint, ttl);
        }

        @Override
        public Optional<Lease> registerIfAbsent(String service, Endpoint endpoint, Duration ttl) {
            return client.registerIfAbsent(service, endpoint, ttl);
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
