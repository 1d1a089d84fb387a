package dev.muster.bench.registry;

import dev.muster.discovery.internal.text.Durations;
import dev.muster.discovery.internal.text.Text;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.Ports;
import java.time.Duration;
import java.util.List;

/**
 * Times a standby's takeover under a fleet of Holds which all return at once. The arguments are their number and
 * their TTL. One process renews them all on the hub's own cores, which bounds how short that can be.
 */
public final class TakeoverBenchmark {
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
            HoldFleet fleet = new HoldFleet(
                    "hub://127.0.0.1:" + first.publicPort() + ",127.0.0.1:" + second.publicPort(), holds, ttl);
            System.out.printf(
                    "%,d Holds, TTL %s; Java %s, %d cores, etcd %s; seconds from the signal%n",
                    holds,
                    Text.duration(ttl),
                    Runtime.version().feature(),
                    Runtime.getRuntime().availableProcessors(),
                    etcd.version());
            System.out.println(
                    "Evicted before any takeover: " + fleet.takeLosses().evicted());
            takeOver("KILL", first, second, fleet);
            try (EtcdHub third = EtcdHub.standBy(etcd, first.publicPort(), first.controlPort())) {
                fleet.awaitAllRenewed();
                takeOver("TERM", second, third, fleet);
            }
        }
    }

    private static void takeOver(String signal, EtcdHub active, EtcdHub standby, HoldFleet fleet)
            throws InterruptedException {
        long start = System.nanoTime();
        active.process().signal(signal);
        standby.awaitReady();
        double ready = (System.nanoTime() - start) / 1e9;
        fleet.awaitAllRenewed();
        HoldFleet.Losses losses = fleet.takeLosses();
        System.out.printf(
                "SIG%s: standby ready %.1f, all back %.1f; evicted %d, removals seen by Views %d%n",
                signal, ready, (System.nanoTime() - start) / 1e9, losses.evicted(), losses.removalsSeen());
    }
}
