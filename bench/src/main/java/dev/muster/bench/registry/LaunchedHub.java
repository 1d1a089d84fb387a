package dev.muster.bench.registry;

import dev.muster.bench.BareHttp;
import dev.muster.bench.Jvm;
import dev.muster.discovery.Endpoint;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Scratch;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The hub as {@code bin/muster serve} starts it. */
record LaunchedHub(Daemon daemon, int port, int writePort) implements HttpRegistry {
    static final String LOOKUP = "/v1/services/%s/endpoints";

    static LaunchedHub start(String store, String... javaOptions) throws IOException {
        int port = Ports.free();
        int control = Ports.free();
        String options = System.getenv().getOrDefault("MUSTER_JAVA_OPTS", "") + " " + String.join(" ", javaOptions);
        Daemon daemon = new Daemon(
                new Scratch(),
                Map.of("MUSTER_JAVA_OPTS", options.strip()),
                List.of(
                        Jvm.root().resolve("bin/muster").toString(),
                        "serve",
                        "--store",
                        store,
                        "--public-port",
                        "" + port,
                        "--control-port",
                        "" + control));
        return new LaunchedHub(daemon.awaitReady(port, LOOKUP.formatted("s0"), "endpoints"), port, control);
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
