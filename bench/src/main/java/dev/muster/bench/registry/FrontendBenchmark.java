package dev.muster.bench.registry;

import dev.muster.bench.Race;
import dev.muster.bench.Report;
import dev.muster.tests.servers.Ports;
import java.io.IOException;
import java.util.List;

/** The hub on disk beside Consul and Eureka, each on that peer's own protocol, with 1,000 services of 10. */
public final class FrontendBenchmark {
    private static final int SECONDS_A_TURN = 3;
    private static final int EUREKA_WARM_UP_SECONDS = 70;
    private static final String HEALTH = "/v1/health/service/%s?passing";

    private FrontendBenchmark() {}

    public static void run(Report report) throws Exception {
        int consulPort = Ports.free();
        int dnsPort = Ports.free();
        int eurekaPort = Ports.free();
        try (LaunchedHub hub = LaunchedHub.startWith(
                "--consul-port=" + consulPort, "--dns-port=" + dnsPort, "--eureka-port=" + eurekaPort)) {
            hub.fill(HttpRegistry.ENDPOINTS);
            try (Consul consul = Consul.start()) {
                consul.fill(HttpRegistry.ENDPOINTS);
                report.line("Consul " + consul.version() + ", Eureka " + Eureka.version());
                health(report, consulPort, consul);
                dns(report, dnsPort, consul);
                blockingQueries(report, hub, consulPort, consul);
            }
            try (Eureka eureka = Eureka.start()) {
                eureka.fill(HttpRegistry.ENDPOINTS);
                eureka(report, eurekaPort, eureka);
            }
        }
    }

    private static Race.Turn lookups(int port, String path, String... headers) throws IOException {
        HttpRegistry.check(port, path, HttpRegistry.ENDPOINTS);
        return () -> Wrk.run(port, path, SECONDS_A_TURN, headers);
    }

    private static void health(Report report, int port, Consul consul) throws Exception {
        Race race = new Race()
                .add("hub", lookups(port, HEALTH))
                .add("Consul, stale", lookups(consul.port(), HEALTH + "&stale"))
                .add("Consul, cached", lookups(consul.port(), HEALTH + "&cached"))
                .warmUp("hub", 4)
                .run(1);
        report.table("Health lookups a second", race, Wrk.WORK);
        report.atLeast(
                6,
                "Health lookups by Consul's API, over Consul",
                race.of("hub", Wrk.WORK).over(race.highest("Consul", Wrk.WORK)));
    }

    private static void dns(Report report, int port, Consul consul) throws Exception {
        Race race = new Race()
                .add("hub", () -> DnsLoad.run(port, SECONDS_A_TURN))
                .add("Consul", () -> DnsLoad.run(consul.dnsPort(), SECONDS_A_TURN))
                .warmUp("hub", 4)
                .run(1);
        report.table("DNS answers a second", race, DnsLoad.WORK);
        report.atLeast(
                3, "DNS answers, over Consul", race.of("hub", DnsLoad.WORK).over(race.of("Consul", DnsLoad.WORK)));
    }

    private static void blockingQueries(Report report, LaunchedHub hub, int port, Consul consul) throws Exception {
        String path = "/v1/health/service/s0";
        Race race = new Race()
                .add("hub", WatcherBenchmark.byBlockingQueries(hub, port, List.of(port), path, "stale"))
                .add(
                        "Consul, cached",
                        WatcherBenchmark.byBlockingQueries(
                                consul, consul.port(), List.of(consul.port()), path, "cached"))
                .add(
                        "Consul, stale",
                        WatcherBenchmark.byBlockingQueries(
                                consul, consul.port(), List.of(consul.port()), path, "stale"))
                .warmUp("hub", 4)
                .run(1);
        report.table("Milliseconds, p99", race, "p99");
        report.atMost(
                0.25,
                "A change to 1,000 blocking queries, p99, over Consul",
                race.of("hub", "p99").over(race.lowest("Consul", "p99")));
    }

    private static void eureka(Report report, int port, Eureka eureka) throws Exception {
        String path = eureka.lookupPath();
        Wrk.run(eureka.port(), path, EUREKA_WARM_UP_SECONDS);
        Race race = new Race()
                .add("hub", lookups(port, path))
                .add("Eureka", lookups(eureka.port(), path))
                .add("Eureka, gzip", lookups(eureka.port(), path, "Accept-Encoding: gzip"))
                .warmUp("hub", 2)
                .run(1);
        report.table("Lookups a second", race, Wrk.WORK);
        report.atLeast(
                3,
                "Lookups by Eureka's API, over Eureka",
                race.of("hub", Wrk.WORK).over(race.highest("Eureka", Wrk.WORK)));
    }
}
