package dev.muster.bench.registry;

import dev.muster.bench.Figures;
import dev.muster.bench.Race;
import dev.muster.bench.Report;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.servers.EtcdCluster;
import io.etcd.jetcd.Client;
import java.util.List;

/** Registrations with a hub on each store, beside Consul's, and plain puts of the same endpoints into etcd. */
public final class RegistrationBenchmark {
    private static final int ENDPOINTS = HttpRegistry.ENDPOINTS;

    private RegistrationBenchmark() {}

    public static void run(Report report) throws Exception {
        try (EtcdCluster etcd = EtcdCluster.start(1);
                LaunchedHub inMemory = LaunchedHub.start("memory");
                LaunchedHub onEtcd = LaunchedHub.start("etcd://" + etcd.hosts());
                Consul consul = Consul.start();
                Client jetcd = Client.builder().target("ip:///" + etcd.hosts()).build();
                HubClient client = HubClient.connect("hub://127.0.0.1:" + onEtcd.port())) {
            Writers byClient = new Writers(
                    ENDPOINTS,
                    (unused, i, n, pass) ->
                            client.register(HttpRegistry.service(n), Writers.changed(n, pass), HttpRegistry.LONG_TTL));
            List<HttpRegistry> registries = List.of(inMemory, onEtcd, consul);
            for (HttpRegistry registry : registries) {
                registry.fill(ENDPOINTS);
            }
            Race race = new Race()
                    .add("hub in memory", Writers.overHttp(inMemory, ENDPOINTS)::measure)
                    .add("etcd", Writers.ofPuts(jetcd, ENDPOINTS)::measure)
                    .add("hub on etcd", Writers.overHttp(onEtcd, ENDPOINTS)::measure)
                    .add("hub on etcd, by HubClient", byClient::measure)
                    .add("Consul", Writers.overHttp(consul, ENDPOINTS)::measure)
                    .warmUp("hub in memory", 7)
                    .warmUp("etcd", 5)
                    .warmUp("hub on etcd", 15)
                    .warmUp("hub on etcd, by HubClient", 4)
                    .run(1);
            for (HttpRegistry registry : registries) {
                registry.check(registry.lookupPath(), ENDPOINTS);
            }
            report.line("etcd " + etcd.version() + " by jetcd, Consul " + consul.version());
            judge(report, race);
        }
    }

    private static void judge(Report report, Race race) {
        report.table("Writes a second from 32 clients", race, Writers.WORK);
        Figures puts = race.of("etcd", Writers.WORK);
        Figures onEtcd = race.of("hub on etcd", Writers.WORK);
        report.atLeast(
                4,
                "Registrations in memory, over etcd's puts",
                race.of("hub in memory", Writers.WORK).over(puts));
        report.atLeast(0.5, "Registrations on etcd, over etcd's puts", onEtcd.over(puts));
        report.atLeast(2, "Registrations on etcd, over Consul", onEtcd.over(race.of("Consul", Writers.WORK)));
    }
}
