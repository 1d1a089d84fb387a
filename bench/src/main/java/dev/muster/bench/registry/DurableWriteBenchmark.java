package dev.muster.bench.registry;

import dev.muster.bench.Figures;
import dev.muster.bench.Race;
import dev.muster.bench.Report;
import io.etcd.jetcd.Client;
import java.util.List;

/**
 * Writes that are synced to disk, on one server or on a cluster. The hubs' clients spread over them, as real ones do. Those of
 * Consul and etcd go to the leader, which saves them a hop.
 */
public final class DurableWriteBenchmark {
    private static final int ENDPOINTS = HttpRegistry.ENDPOINTS;
    private static final int WARM_UP_TURNS_A_HUB = 9;

    private DurableWriteBenchmark() {}

    public static void run(Report report, int size) throws Exception {
        try (Cluster<LaunchedHub> hubs = LaunchedHub.startCluster(size);
                Cluster<Consul> consuls = Consul.startCluster(size);
                Cluster<Etcd> etcds = Cluster.start(size, Etcd::launch);
                Client jetcd = etcds.leader().connect()) {
            Consul consul = consuls.leader();
            consul.fill(ENDPOINTS);
            Race race = new Race()
                    .add("Muster", Writers.overHttp(hubs.members(), ENDPOINTS)::measure)
                    .add("Consul", Writers.overHttp(consul, ENDPOINTS)::measure)
                    .add("etcd", Writers.ofPuts(jetcd, ENDPOINTS)::measure)
                    .warmUp("Muster", WARM_UP_TURNS_A_HUB * size)
                    .warmUp("etcd", 4)
                    .run(1);
            for (List<? extends HttpRegistry> members : List.of(hubs.members(), consuls.members())) {
                for (HttpRegistry member : members) {
                    member.check(member.lookupPath(), ENDPOINTS);
                }
            }
            report.line("etcd " + etcds.leader().version() + " by jetcd, Consul " + consul.version());
            report.table("Writes a second from 32 clients", race, Writers.WORK);
            Figures ours = race.of("Muster", Writers.WORK);
            String what = "Writes on " + (size == 1 ? "one hub on disk" : size + " hubs") + ", over ";
            report.atLeast(3, what + "Consul", ours.over(race.of("Consul", Writers.WORK)));
            report.atLeast(1.2, what + "etcd's puts", ours.over(race.of("etcd", Writers.WORK)));
        }
    }
}
