package dev.muster.bench.micro;

import dev.muster.bench.BareHttp;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.Json;
import dev.muster.discovery.internal.JsonValue;
import dev.muster.hub.server.Authorization;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.hub.server.HubContext;
import dev.muster.node.InstanceId;
import dev.muster.node.PeerInfo;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** The reads that every request pays for, among 10,000 owners, through the public API. */
@State(Scope.Benchmark)
public class Reads {
    private static final int OWNERS = 10_000;

    private final InstanceId[] owners = new InstanceId[OWNERS];
    private final UUID[] credentials = new UUID[OWNERS];
    private final CompletableFuture<HubContext> attached = new CompletableFuture<>();
    private final Hub hub = Hub.builder(HubConfig.defaults()
                    .with("public_port", 0)
                    .with("control_port", 0)
                    .with("node_port", "off"))
            .extension(new Probe(attached))
            .serve();
    private final HubContext context = attached.join();
    private final Registry registry = Registry.open(hub.uri());
    private final View view = View.follow(registry, "s0");

    private record Probe(CompletableFuture<HubContext> attached) implements Extension<Object, Object> {
        @Override
        public String name() {
            return "probe";
        }

        @Override
        public Class<Object> payloadType() {
            return Object.class;
        }

        @Override
        public void attach(HubContext hub) {
            attached.complete(hub);
        }
    }

    /** Each thread goes through the owners by itself. */
    @State(Scope.Thread)
    public static class Cursor {
        private int at = ThreadLocalRandom.current().nextInt(OWNERS);

        int next() {
            at = at + 1 == OWNERS ? 0 : at + 1;
            return at;
        }
    }

    @Setup
    public void register() throws IOException, InterruptedException {
        try (BareHttp http = new BareHttp(hub.controlAddress().getPort())) {
            for (int n = 0; n < OWNERS; n++) {
                JsonValue answer = Json.parse(http.exchange(BareHttp.request(
                        "POST",
                        "/v1/services/s" + n / 10 + "/endpoints",
                        "{\"host\":\"10.0.0.1\",\"ttl_ms\":3600000,\"port\":" + (n + 1) + "}")));
                owners[n] = InstanceId.parse(answer.get("instance_id").string());
                credentials[n] = UUID.fromString(answer.get("credential").string());
            }
        }
        if (view.awaitLoaded(Duration.ofSeconds(30)).endpoints().size() != 10) {
            throw new IllegalStateException("a wrong list");
        }
    }

    @TearDown
    public void stop() {
        view.close();
        registry.close();
        hub.close();
    }

    @Benchmark
    public Authorization authorize(Cursor cursor) {
        int n = cursor.next();
        return context.authorize(owners[n], credentials[n]);
    }

    @Benchmark
    public PeerInfo findPeer(Cursor cursor) {
        return context.findPeer(owners[cursor.next()]).orElseThrow();
    }

    @Benchmark
    public List<Endpoint> endpoints() {
        return view.endpoints();
    }
}
