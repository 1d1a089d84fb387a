package dev.muster.bench.registry;

import static java.util.Objects.requireNonNull;

import dev.muster.bench.BareHttp;
import dev.muster.bench.Figures;
import dev.muster.bench.Race;
import dev.muster.bench.Report;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What each added hub costs a write. Hubs that share a machine also share its cores, so the figure that carries over to a real
 * cluster is the processor time that a write takes on each.
 */
public final class ClusterSizeBenchmark {
    private static final int WARM_UP_TURNS_A_HUB = 8;
    private static final int LONE_WRITES = 200;
    private static final String LEADER = "leader";
    private static final String FOLLOWER = "follower";
    private static final String LATENCY = "latency";

    private ClusterSizeBenchmark() {}

    public static void run(Report report) throws Exception {
        for (int size : List.of(1, 3, 5)) {
            try (Cluster<LaunchedHub> hubs = LaunchedHub.startCluster(size)) {
                String name = size + (size == 1 ? " hub" : " hubs");
                Writers writers = Writers.overHttp(hubs.members(), HttpRegistry.ENDPOINTS);
                Race race = new Race()
                        .add(name, () -> turn(hubs, writers))
                        .warmUp(name, WARM_UP_TURNS_A_HUB * size)
                        .run(0);
                for (LaunchedHub hub : hubs.members()) {
                    hub.check(hub.lookupPath(), HttpRegistry.ENDPOINTS);
                }
                report.table("Writes a second from 32 clients", race, Writers.WORK);
                report.table("Processor microseconds a write, on the leader", race, LEADER);
                report.table("Processor microseconds a write, on each follower", race, FOLLOWER);
                report.table("Milliseconds for a lone write to the leader, p50", race, LATENCY);
            }
        }
    }

    private static Map<String, Double> turn(Cluster<LaunchedHub> hubs, Writers writers) throws Exception {
        LaunchedHub leader = hubs.leader();
        List<LaunchedHub> followers = hubs.without(leader);
        long leaderBefore = leader.daemon().cpuNanos();
        long followersBefore = cpuNanos(followers);
        long start = System.nanoTime();
        double rate = requireNonNull(writers.measure().get(Writers.WORK));
        double writes = rate * (System.nanoTime() - start) / 1e9;
        double onLeader = (leader.daemon().cpuNanos() - leaderBefore) / 1e3 / writes;
        double onFollower = (cpuNanos(followers) - followersBefore) / 1e3 / writes / Math.max(1, followers.size());
        return Map.of(Writers.WORK, rate, LEADER, onLeader, FOLLOWER, onFollower, LATENCY, loneWriteMillis(leader));
    }

    private static long cpuNanos(List<LaunchedHub> hubs) {
        return hubs.stream().mapToLong(hub -> hub.daemon().cpuNanos()).sum();
    }

    private static double loneWriteMillis(LaunchedHub leader) throws IOException {
        List<Double> millis = new ArrayList<>();
        try (BareHttp http = new BareHttp(leader.writePort())) {
            for (int n = 0; n < LONE_WRITES; n++) {
                byte[] write = leader.registration(HttpRegistry.service(n), HttpRegistry.endpoint(n));
                long start = System.nanoTime();
                http.exchange(write);
                millis.add((System.nanoTime() - start) / 1e6);
            }
        }
        return new Figures(millis).median();
    }
}
