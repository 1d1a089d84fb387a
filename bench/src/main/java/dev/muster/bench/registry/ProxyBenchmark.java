package dev.muster.bench.registry;

import dev.muster.bench.Jvm;
import dev.muster.bench.Race;
import dev.muster.bench.Report;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Registry;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.servers.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** {@code muster proxy} beside nginx, each with one thread and keep-alive on both sides, before the same small answer. */
public final class ProxyBenchmark {
    private static final int SECONDS_A_TURN = 3;
    private static final String ADDED = "added latency";

    private ProxyBenchmark() {}

    public static void run(Report report) throws Exception {
        int provider = Ports.free();
        int nginxPort = Ports.free();
        int proxyPort = Ports.free();
        try (LaunchedHub hub = LaunchedHub.start("memory");
                Registry registry = Registry.open("hub://127.0.0.1:" + hub.port());
                Daemon answering = nginx(provider, "", "return 200 'Hello, world';");
                Daemon nginx = nginx(
                        nginxPort,
                        "upstream providers { server 127.0.0.1:" + provider
                                + "; keepalive 128; keepalive_requests 100000000; }",
                        "proxy_pass http://providers; proxy_http_version 1.1; proxy_set_header Connection '';");
                Daemon proxy = new Daemon(
                        new Scratch(),
                        Map.of("MUSTER_REGISTRY", "hub://127.0.0.1:" + hub.port()),
                        List.of(
                                Jvm.root().resolve("bin/muster").toString(),
                                "proxy",
                                "s",
                                "--listen",
                                "" + proxyPort))) {
            registry.register("s", Endpoint.of("127.0.0.1", provider), Duration.ofHours(1));
            proxy.awaitReady(proxyPort, "/", "Hello");
            Race race = new Race()
                    .add("muster proxy", turn(proxyPort, provider))
                    .add("nginx", turn(nginxPort, provider))
                    .warmUp("muster proxy", 4)
                    .run(1);
            report.table("Requests a second, on 64 connections", race, Wrk.WORK);
            report.table("Microseconds added to the median request, on one connection", race, ADDED);
            report.atLeast(
                    0.7,
                    "Proxied requests, over nginx",
                    race.of("muster proxy", Wrk.WORK).over(race.of("nginx", Wrk.WORK)));
            report.atMost(
                    2,
                    "Latency added by the proxy, over nginx's",
                    race.of("muster proxy", ADDED).over(race.of("nginx", ADDED)));
            report.line("The proxy is resident in %.0f MB".formatted(proxy.residentMegabytes()));
        }
    }

    private static Race.Turn turn(int port, int provider) {
        return () -> {
            Map<String, Double> figures = new HashMap<>(Wrk.run(port, "/%s", SECONDS_A_TURN));
            figures.put(ADDED, Wrk.medianMicroseconds(port) - Wrk.medianMicroseconds(provider));
            return figures;
        };
    }

    private static Daemon nginx(int port, String upstream, String location) throws IOException {
        Scratch scratch = new Scratch();
        Path config = scratch.write("nginx.conf", """
                daemon off; master_process off; pid nginx.pid; events {}
                http {
                  access_log off; keepalive_requests 100000000;
                  client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; scgi_temp_path t; uwsgi_temp_path t;
                  %s
                  server { listen 127.0.0.1:%d; location / { %s } }
                }""".formatted(upstream, port, location));
        List<String> command = List.of(
                Programs.find("nginx", "nginx"),
                "-e",
                "stderr",
                "-p",
                scratch.path("").toString(),
                "-c",
                config.toString());
        return new Daemon(scratch, Map.of(), command).awaitReady(port, "/", "Hello");
    }
}
