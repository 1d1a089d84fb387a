package dev.muster.bench.registry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.joining;

import dev.muster.bench.BareHttp;
import dev.muster.bench.Figures;
import dev.muster.bench.Race;
import dev.muster.bench.Report;
import dev.muster.discovery.internal.concurrent.Deadline;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * From kill -9 of the leader of three servers to the next acknowledged write. The hubs have 10,000 Holds that renew. Consul and
 * etcd have as many entries and no load, so each cluster has the machine to itself.
 */
public final class FailoverBenchmark {
    private static final int ENDPOINTS = HttpRegistry.ENDPOINTS;
    private static final String WORK = "seconds";
    private static final Duration TTL = Duration.ofSeconds(30);
    private static final int MILLIS_BETWEEN_WRITES = 25;
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    /** Lets a server that has come back catch up, before the next kill. */
    private static final Duration SETTLE = Duration.ofSeconds(2);

    private FailoverBenchmark() {}

    public static void run(Report report) throws Exception {
        Figures consul = onPeer(report, "Consul", Consul.startCluster(3));
        Figures etcd = onPeer(report, "etcd", Cluster.start(3, Etcd::launch));
        Figures ours = onHubs(report);
        report.withinLimit(2, "Seconds from a leader's death to a write", ours);
        report.atMost(1, "From a leader's death to a write, over Consul", ours.over(consul));
        report.atMost(1, "From a leader's death to a write, over etcd", ours.over(etcd));
    }

    private static Figures onPeer(Report report, String name, Cluster<?> cluster) throws Exception {
        try (cluster) {
            Writers.overHttp(cluster.leader(), ENDPOINTS).writeEachOnce();
            return measure(report, name, () -> {
                Thread.sleep(SETTLE);
                return replaceLeader(cluster);
            });
        }
    }

    private static Figures onHubs(Report report) throws Exception {
        try (Cluster<LaunchedHub> hubs = LaunchedHub.startCluster(3)) {
            String uri = hubs.members().stream()
                    .map(hub -> "127.0.0.1:" + hub.port())
                    .collect(joining(",", "hub://", ""));
            HoldFleet fleet = new HoldFleet(uri, ENDPOINTS, TTL);
            Figures seconds = measure(report, "hubs", () -> {
                Map<String, Double> taken = replaceLeader(hubs);
                fleet.awaitAllRenewed();
                return taken;
            });
            HoldFleet.Losses losses = fleet.takeLosses();
            report.withinLimit(0, "Holds evicted", total(losses.evicted()));
            report.withinLimit(0, "Holds that registered again", total(losses.registeredAgain()));
            report.withinLimit(0, "Removals seen by Views", total(losses.removalsSeen()));
            return seconds;
        }
    }

    private static Figures total(int count) {
        return new Figures(List.of((double) count));
    }

    private static Figures measure(Report report, String name, Race.Turn turn) throws Exception {
        Race race = new Race().add(name, turn).run(0);
        report.table("Seconds from the kill to an acknowledged write", race, WORK);
        return race.of(name, WORK);
    }

    private static Map<String, Double> replaceLeader(Cluster<?> cluster) throws IOException, InterruptedException {
        Member leader = cluster.leader();
        long start = System.nanoTime();
        leader.daemon().kill();
        double seconds = (firstAcknowledgement(cluster.without(leader)) - start) / 1e9;
        leader.daemon().launchAgain();
        leader.awaitReady();
        return Map.of(WORK, seconds);
    }

    /**
     * Its {@link System#nanoTime}. New writes start without waiting for the earlier ones, since one that went to the dead leader
     * may hang for longer than the election takes.
     */
    private static long firstAcknowledgement(List<? extends Member> survivors)
            throws IOException, InterruptedException {
        BlockingQueue<Long> acknowledged = new LinkedBlockingQueue<>();
        Deadline deadline = Deadline.after(PATIENCE);
        for (int n = 0; !deadline.hasPassed(); n++) {
            Member member = survivors.get(n % survivors.size());
            byte[] write = member.registration(
                    "probes", HttpRegistry.endpoint(ENDPOINTS + n).withMetadata("at", "" + System.nanoTime()));
            Thread.startVirtualThread(() -> {
                try (BareHttp http = new BareHttp(member.writePort())) {
                    http.exchange(write);
                    acknowledged.add(System.nanoTime());
                } catch (IOException noLeaderYet) {
                    // A later write will be the first.
                }
            });
            Long first = acknowledged.poll(MILLIS_BETWEEN_WRITES, MILLISECONDS);
            if (first != null) {
                return first;
            }
        }
        throw new IOException("no write was acknowledged after the leader's death");
    }
}
