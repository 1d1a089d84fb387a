package dev.muster.bench;

import static dev.muster.bench.Figures.ratios;
import static dev.muster.bench.Figures.spread;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.client.HubClient;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.Ports;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Registrations with a hub on etcd, beside plain puts of the same endpoints into that etcd. */
public final class RegistrationBenchmark {
    private static final int CLIENTS = 32;
    private static final int ENDPOINTS = 10_000;
    private static final int SERVICES = 1000;
    private static final int WARM_UP_ROUNDS = 6;
    private static final int ROUNDS = 5;
    private static final Duration RUN = Duration.ofSeconds(3);
    private static final Duration TTL = Duration.ofHours(1);

    private RegistrationBenchmark() {}

    /** Writes one endpoint, as one of the clients, and throws unless it is acknowledged. */
    private interface Writer {
        void write(int client, String service, Endpoint endpoint) throws Exception;
    }

    public static void main(String[] args) throws Exception {
        try (EtcdCluster etcd = EtcdCluster.start(1);
                EtcdHub hub = EtcdHub.standBy(etcd, Ports.free(), Ports.free()).awaitReady();
                Client jetcd = Client.builder().target("ip:///" + etcd.hosts()).build();
                HubClient client = HubClient.connect("hub://127.0.0.1:" + hub.publicPort())) {
            List<BareHttp> sockets = Stream.generate(() -> new BareHttp(hub.controlPort()))
                    .limit(CLIENTS)
                    .toList();
            Map<String, Writer> writers = new LinkedHashMap<>();
            writers.put(
                    "etcd puts, jetcd",
                    (i, service, endpoint) -> jetcd.getKVClient()
                            .put(
                                    ByteSequence.from("/plain/" + service + "/" + endpoint.id(), UTF_8),
                                    ByteSequence.from(endpoint.toJson(), UTF_8))
                            .get(1, TimeUnit.MINUTES));
            writers.put(
                    "hub, bare sockets",
                    (i, service, endpoint) -> sockets.get(i)
                            .post(
                                    "/v1/services/" + service + "/endpoints",
                                    "{\"ttl_ms\":" + TTL.toMillis() + ","
                                            + endpoint.toJson().substring(1)));
            writers.put("hub, HubClient", (i, service, endpoint) -> client.register(service, endpoint, TTL));

            Map<String, List<Double>> rates = measure(writers);
            if (client.status().registrations() != ENDPOINTS) {
                throw new IllegalStateException(
                        "the hub lists " + client.status().registrations() + " of " + ENDPOINTS);
            }
            report(rates, etcd.version());
        }
    }

    private static Map<String, List<Double>> measure(Map<String, Writer> writers) throws Exception {
        Map<String, List<Double>> rates = new LinkedHashMap<>();
        Map<String, AtomicInteger> written = new HashMap<>();
        for (int round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
            System.err.println(round < 0 ? "warming up" : "round " + (round + 1) + " of " + ROUNDS);
            for (Map.Entry<String, Writer> writer : writers.entrySet()) {
                double rate = perSecond(
                        writer.getValue(), written.computeIfAbsent(writer.getKey(), name -> new AtomicInteger()));
                if (round >= 0) {
                    rates.computeIfAbsent(writer.getKey(), name -> new ArrayList<>())
                            .add(rate);
                }
            }
        }
        return rates;
    }

    private static double perSecond(Writer writer, AtomicInteger written) throws Exception {
        int before = written.get();
        long start = System.nanoTime();
        List<Callable<Boolean>> clients = IntStream.range(0, CLIENTS)
                .<Callable<Boolean>>mapToObj(client -> () -> {
                    while (System.nanoTime() - start < RUN.toNanos()) {
                        int n = written.getAndIncrement() % ENDPOINTS;
                        writer.write(
                                client,
                                "s" + n % SERVICES,
                                Endpoint.of("10.0.0.1", 1 + n).withMetadata("zone", "a"));
                    }
                    return true;
                })
                .toList();
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Boolean> client : threads.invokeAll(clients)) {
                client.get();
            }
        }
        return (written.get() - before) * 1e9 / (System.nanoTime() - start);
    }

    private static void report(Map<String, List<Double>> rates, String version) {
        System.out.printf(
                "Writes a second from %d clients; Java %s, %d cores, etcd %s; median (range) of %d rounds%n",
                CLIENTS, Runtime.version().feature(), Runtime.getRuntime().availableProcessors(), version, ROUNDS);
        List<Double> plain = rates.values().iterator().next();
        rates.forEach((name, own) -> System.out.printf(
                "%-18s %-26s %s of etcd's%n", name, spread("%,.0f", own), spread("%.2f", ratios(own, plain))));
    }
}
