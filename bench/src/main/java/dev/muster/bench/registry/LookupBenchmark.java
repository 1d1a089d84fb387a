package dev.muster.bench.registry;

import dev.muster.bench.Figures;
import dev.muster.bench.Jvm;
import dev.muster.bench.Race;
import dev.muster.bench.Report;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Scratch;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Lookups of 1,000 services of 10, beside Consul, Eureka and bare Netty. */
public final class LookupBenchmark {
    private static final int SECONDS_A_TURN = 3;
    private static final int EUREKA_WARM_UP_SECONDS = 70;

    private LookupBenchmark() {}

    public static void run(Report report) throws Exception {
        try (LaunchedHub hub = LaunchedHub.start("memory");
                Consul consul = Consul.start();
                Eureka eureka = Eureka.start()) {
            for (HttpRegistry registry : List.of(hub, consul, eureka)) {
                registry.fill(HttpRegistry.ENDPOINTS);
            }
            int nettyPort = Ports.free();
            try (Daemon netty = new Daemon(
                    new Scratch(), Map.of(), Jvm.command(256, BareNetty.class, "" + nettyPort, "" + hub.port()))) {
                netty.awaitReady(nettyPort, hub.lookupPath().formatted("s0"), "e0x");
                Wrk.run(eureka.port(), eureka.lookupPath(), EUREKA_WARM_UP_SECONDS);
                Race race = new Race()
                        .add("hub", turn(hub, hub.lookupPath()))
                        .add("bare Netty", () -> Wrk.run(nettyPort, hub.lookupPath(), SECONDS_A_TURN))
                        .add("Consul catalog, stale", turn(consul, consul.lookupPath()))
                        .add("Consul catalog, cached", turn(consul, "/v1/catalog/service/%s?cached"))
                        .add("Eureka", turn(eureka, eureka.lookupPath()))
                        .add("Eureka, gzip", turn(eureka, eureka.lookupPath(), "Accept-Encoding: gzip"))
                        .warmUp("hub", 4)
                        .warmUp("bare Netty", 4)
                        .run(1);
                report.line("Consul " + consul.version() + ", Eureka " + Eureka.version());
                judge(report, race);
            }
        }
    }

    public static void runOnDisk(Report report) throws Exception {
        try (LaunchedHub inMemory = LaunchedHub.start("memory");
                LaunchedHub onDisk = LaunchedHub.start("disk")) {
            inMemory.fill(HttpRegistry.ENDPOINTS);
            onDisk.fill(HttpRegistry.ENDPOINTS);
            Race race = new Race()
                    .add("hub in memory", turn(inMemory, LaunchedHub.LOOKUP))
                    .add("hub on disk", turn(onDisk, LaunchedHub.LOOKUP))
                    .run(3);
            report.table("Lookups a second", race, Wrk.WORK);
            // Two hubs that are alike differ by a tenth.
            report.atLeast(
                    0.9,
                    "Lookups on disk, over those in memory",
                    race.of("hub on disk", Wrk.WORK).over(race.of("hub in memory", Wrk.WORK)));
        }
    }

    private static Race.Turn turn(HttpRegistry registry, String path, String... headers) throws IOException {
        registry.check(path, HttpRegistry.ENDPOINTS);
        return () -> Wrk.run(registry.port(), path, SECONDS_A_TURN, headers);
    }

    private static void judge(Report report, Race race) {
        report.table("Lookups a second", race, Wrk.WORK);
        Figures ours = race.of("hub", Wrk.WORK);
        report.atLeast(10, "Lookups, over Consul", ours.over(race.highest("Consul", Wrk.WORK)));
        report.atLeast(3, "Lookups, over Eureka", ours.over(race.highest("Eureka", Wrk.WORK)));
        report.atLeast(0.95, "Lookups, over bare Netty", ours.over(race.of("bare Netty", Wrk.WORK)));
    }
}
