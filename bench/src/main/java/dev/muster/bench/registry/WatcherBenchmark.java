package dev.muster.bench.registry;

import dev.muster.bench.BareHttp;
import dev.muster.bench.Figures;
import dev.muster.bench.Race;
import dev.muster.bench.Report;
import dev.muster.discovery.internal.json.Json;
import dev.muster.tests.servers.EtcdCluster;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.DoubleStream;
import java.util.stream.LongStream;

/** From sending a change to a service of 10, until each of 1,000 watchers has read it on its own connection. */
public final class WatcherBenchmark {
    private static final int CHANGES_A_TURN = 10;

    /** Lets a server finish with the last change, and Consul park its queries. */
    private static final Duration QUIET = Duration.ofMillis(250);

    private static final AtomicInteger CHANGES = new AtomicInteger(100_000);

    private WatcherBenchmark() {}

    /** A request, and the text by which a watcher knows it. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Change(byte[] request, String text) {
        static Change of(HttpRegistry registry, String service, String mark) {
            return new Change(
                    registry.registration(service, HttpRegistry.endpoint(0).withMetadata("mark", mark)), mark);
        }
    }

    private interface Changes {
        Change prepare(String mark) throws IOException;
    }

    public static void run(Report report) throws Exception {
        try (LaunchedHub hub = LaunchedHub.start("memory");
                Consul consul = Consul.start();
                EtcdCluster etcd = EtcdCluster.start(1)) {
            hub.fill(HttpRegistry.ENDPOINTS);
            consul.fill(HttpRegistry.ENDPOINTS);
            Race race = new Race()
                    .add("hub", onHubs(hub, List.of(hub), "s0"))
                    .add("Consul", onConsul(consul, List.of(consul), "cached"))
                    .add("etcd gateway", onEtcd(etcd.members().getFirst().port()))
                    .warmUp("hub", 4)
                    .run(2);
            report.line("Consul " + consul.version() + ", etcd " + etcd.version());
            report.table("Milliseconds, p50", race, "p50");
            report.table("Milliseconds, p99", race, "p99");
            Figures ours = race.of("hub", "p99");
            report.atMost(0.1, "A change to 1,000 watchers, p99, over Consul", ours.over(race.of("Consul", "p99")));
            report.atMost(
                    1.0 / 3,
                    "A change to 1,000 watchers, p99, over etcd's gateway",
                    ours.over(race.of("etcd gateway", "p99")));
        }
    }

    /** The change goes through one of three servers, and the watchers are on the other two. */
    public static void runOnClusters(Report report) throws Exception {
        try (Cluster<LaunchedHub> hubs = LaunchedHub.startCluster(3);
                Cluster<Consul> consuls = Consul.startCluster(3)) {
            hubs.leader().fill(HttpRegistry.ENDPOINTS);
            consuls.leader().fill(HttpRegistry.ENDPOINTS);
            LaunchedHub leader = hubs.leader();
            LaunchedHub follower = hubs.without(leader).getFirst();
            Consul consul = consuls.leader();
            Race race = new Race()
                    .add("hubs, through the leader", onHubs(leader, hubs.without(leader), "s0"))
                    .add("hubs, through a follower", onHubs(follower, hubs.without(follower), "s1"))
                    .add("Consul, cached", onConsul(consul, consuls.without(consul), "cached"))
                    .add("Consul, stale", onConsul(consul, consuls.without(consul), "stale"))
                    .warmUp("hubs, through the leader", 2)
                    .warmUp("hubs, through a follower", 2)
                    .run(1);
            report.line("Consul " + consul.version());
            report.table("Milliseconds, p50", race, "p50");
            report.table("Milliseconds, p99", race, "p99");
            report.atMost(
                    0.2,
                    "A change to watchers on other hubs, p99, over Consul",
                    race.highest("hubs", "p99").over(race.lowest("Consul", "p99")));
        }
    }

    static Race.Turn onHubs(LaunchedHub written, List<LaunchedHub> watched, String service) throws IOException {
        Watchers watchers = new Watchers(watched.stream().map(LaunchedHub::port).toList());
        watchers.sendEach(BareHttp.request("GET", written.lookupPath().formatted(service) + "/watch", ""));
        watchers.await("snapshot");
        return turn(watchers, written.writePort(), mark -> Change.of(written, service, mark));
    }

    private static Race.Turn onConsul(Consul written, List<Consul> watched, String mode) throws IOException {
        return byBlockingQueries(
                written, written.port(), watched.stream().map(Consul::port).toList(), "/v1/catalog/service/s0", mode);
    }

    /** @param indexPort where the written server speaks Consul's API */
    static Race.Turn byBlockingQueries(
            HttpRegistry written, int indexPort, List<Integer> watchedPorts, String path, String mode)
            throws IOException {
        Watchers watchers = new Watchers(watchedPorts);
        BareHttp reader = new BareHttp(indexPort);
        return turn(watchers, written.writePort(), mark -> {
            reader.get(path);
            watchers.sendEach(BareHttp.request("GET", path + "?" + mode + "&index=" + reader.consulIndex(), ""));
            return Change.of(written, "s0", mark);
        });
    }

    private static Race.Turn onEtcd(int port) throws IOException {
        Watchers watchers = new Watchers(List.of(port));
        String key = "/s0/e0x";
        watchers.sendEach(BareHttp.request(
                "POST", "/v3/watch", Json.text(Json.object("create_request", Json.object("key", Etcd.base64(key))))));
        watchers.await("created");
        return turn(watchers, port, mark -> {
            String value = HttpRegistry.endpoint(0).withMetadata("mark", mark).toJson();
            return new Change(Etcd.put(key, value), Etcd.base64(value));
        });
    }

    private static Race.Turn turn(Watchers watchers, int writePort, Changes changes) {
        return () -> {
            DoubleStream.Builder millis = DoubleStream.builder();
            try (BareHttp writer = new BareHttp(writePort)) {
                for (int i = 0; i < CHANGES_A_TURN; i++) {
                    Change change = changes.prepare("mark" + CHANGES.incrementAndGet());
                    LockSupport.parkNanos(QUIET.toNanos());
                    long start = System.nanoTime();
                    writer.send(change.request());
                    LongStream.of(watchers.await(change.text())).forEach(seenAt -> millis.add((seenAt - start) / 1e6));
                    writer.receive();
                }
            }
            double[] sorted = millis.build().sorted().toArray();
            return Map.of("p50", sorted[sorted.length / 2], "p99", sorted[sorted.length * 99 / 100]);
        };
    }
}
