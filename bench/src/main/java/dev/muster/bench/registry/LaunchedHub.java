package dev.muster.bench.registry;

import static java.util.stream.Collectors.joining;

import dev.muster.bench.BareHttp;
import dev.muster.bench.Jvm;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Scratch;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The hub as {@code bin/muster serve} starts it. */
record LaunchedHub(Daemon daemon, int port, int writePort) implements HttpRegistry, Member {
    static final String LOOKUP = "/v1/services/%s/endpoints";

    static LaunchedHub start(String store, String... javaOptions) throws IOException {
        LaunchedHub hub = launch(new Scratch(), List.of("--store", store), javaOptions);
        hub.awaitReady();
        return hub;
    }

    /** On the default store. */
    static LaunchedHub startWith(String... flags) throws IOException {
        LaunchedHub hub = launch(new Scratch(), List.of(flags));
        hub.awaitReady();
        return hub;
    }

    /** On disk. A cluster of one is a hub that runs alone, with no cluster port. */
    static Cluster<LaunchedHub> startCluster(int size, String... javaOptions) throws IOException {
        return Cluster.start(size, (member, peerPorts) -> {
            Scratch scratch = new Scratch();
            List<String> flags =
                    new ArrayList<>(List.of("--data", scratch.path("data").toString()));
            if (size > 1) {
                String all = IntStream.range(0, size)
                        .mapToObj(i -> "m" + i + "=127.0.0.1:" + peerPorts.get(i))
                        .collect(joining(","));
                flags.addAll(List.of("--name", "m" + member, "--cluster", all));
            }
            return launch(scratch, flags, javaOptions);
        });
    }

    private static LaunchedHub launch(Scratch scratch, List<String> flags, String... javaOptions) throws IOException {
        int port = Ports.free();
        int control = Ports.free();
        String options = System.getenv().getOrDefault("MUSTER_JAVA_OPTS", "") + " " + String.join(" ", javaOptions);
        List<String> command = new ArrayList<>(List.of(
                Jvm.root().resolve("bin/muster").toString(),
                "serve",
                "--public-port",
                "" + port,
                "--control-port",
                "" + control));
        command.addAll(flags);
        Map<String, String> environment = Map.of(
                "MUSTER_JAVA_OPTS",
                options.strip(),
                "XDG_STATE_HOME",
                scratch.path("state").toString());
        return new LaunchedHub(new Daemon(scratch, environment, command), port, control);
    }

    @Override
    public void awaitReady() throws IOException {
        daemon.awaitReady(port, Wire.READY, "");
    }

    @Override
    public boolean leads() throws IOException {
        try (BareHttp http = new BareHttp(port)) {
            JsonValue cluster = Json.parse(http.get(Wire.CLUSTER));
            return cluster.get("leader").string().equals(cluster.get("name").string());
        }
    }

    @Override
    public byte[] registration(String service, Endpoint endpoint) {
        return registration(service, endpoint, LONG_TTL);
    }

    static byte[] registration(String service, Endpoint endpoint, Duration ttl) {
        return BareHttp.request(
                "POST",
                "/v1/services/" + service + "/endpoints",
                "{\"ttl_ms\":" + ttl.toMillis() + "," + endpoint.toJson().substring(1));
    }

    @Override
    public String lookupPath() {
        return LOOKUP;
    }
}
