package dev.muster.bench.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.bench.BareHttp;
import dev.muster.discovery.Endpoint;
import io.etcd.jetcd.ByteSequence;
import io.etcd.jetcd.Client;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Thirty-two clients that write a range of endpoints over and over, each one write at a time. */
final class Writers {
    static final String WORK = "writes";

    private static final int CLIENTS = 32;
    private static final Duration RUN = Duration.ofSeconds(3);

    private final AtomicInteger written = new AtomicInteger();
    private final int endpoints;
    private final List<Integer> ports;
    private final Write write;

    /** Throws unless it is acknowledged. */
    interface Write {
        void run(List<BareHttp> connections, int client, int endpoint, int pass) throws Exception;
    }

    /** For a client library, which has its own connections. */
    Writers(int endpoints, Write write) {
        this(endpoints, List.of(), write);
    }

    /** The clients' connections go to the ports in turn. */
    Writers(int endpoints, List<Integer> ports, Write write) {
        this.ports = ports;
        this.endpoints = endpoints;
        this.write = write;
    }

    /** Plain puts of the endpoints into etcd. */
    static Writers ofPuts(Client jetcd, int endpoints) {
        return new Writers(
                endpoints,
                (unused, i, n, pass) -> jetcd.getKVClient()
                        .put(
                                ByteSequence.from("/plain/" + n, UTF_8),
                                ByteSequence.from(changed(n, pass).toJson(), UTF_8))
                        .get(1, TimeUnit.MINUTES));
    }

    static Writers overHttp(WriteTarget server, int endpoints) {
        return overHttp(List.of(server), endpoints);
    }

    /** Passes differ in a metadata value, since Consul skips a write that changes nothing. */
    static Writers overHttp(List<? extends WriteTarget> servers, int endpoints) {
        byte[][][] requests = new byte[2][endpoints][];
        for (int pass = 0; pass < 2; pass++) {
            for (int n = 0; n < endpoints; n++) {
                requests[pass][n] = servers.getFirst().registration(HttpRegistry.service(n), changed(n, pass));
            }
        }
        return new Writers(
                endpoints,
                servers.stream().map(WriteTarget::writePort).toList(),
                (connections, client, n, pass) -> connections.get(client).exchange(requests[pass % 2][n]));
    }

    static Endpoint changed(int n, int pass) {
        return HttpRegistry.endpoint(n).withMetadata("zone", pass % 2 == 0 ? "a" : "b");
    }

    void writeEachOnce() throws Exception {
        writeWhile(n -> n < endpoints);
    }

    Map<String, Double> measure() throws Exception {
        long start = System.nanoTime();
        long count = writeWhile(n -> System.nanoTime() - start < RUN.toNanos());
        return Map.of(WORK, count * 1e9 / (System.nanoTime() - start));
    }

    /** Connects anew, since a server closes what is idle between turns. */
    private long writeWhile(IntPredicate more) throws Exception {
        List<BareHttp> connections = new ArrayList<>();
        try {
            while (!ports.isEmpty() && connections.size() < CLIENTS) {
                connections.add(new BareHttp(ports.get(connections.size() % ports.size())));
            }
            return writeWhile(more, connections);
        } finally {
            for (BareHttp connection : connections) {
                connection.close();
            }
        }
    }

    private long writeWhile(IntPredicate more, List<BareHttp> connections) throws Exception {
        List<Callable<Long>> clients = IntStream.range(0, CLIENTS)
                .<Callable<Long>>mapToObj(client -> () -> {
                    long count = 0;
                    for (int n = written.getAndIncrement(); more.test(n); n = written.getAndIncrement(), count++) {
                        write.run(connections, client, n % endpoints, n / endpoints);
                    }
                    return count;
                })
                .toList();
        long total = 0;
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (Future<Long> client : threads.invokeAll(clients)) {
                total += client.get();
            }
        }
        return total;
    }
}
