package dev.muster.bench.micro;

import dev.muster.bench.BareHttp;
import dev.muster.discovery.Registry;
import dev.muster.discovery.View;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.server.Extension;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.hub.server.HubContext;
import dev.muster.node.InstanceId;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** A hub in this process with 10,000 owners, and a View of ten. */
final class Fleet {
    static final int OWNERS = 10_000;

    final InstanceId[] owners = new InstanceId[OWNERS];
    final UUID[] credentials = new UUID[OWNERS];
    private final CompletableFuture<HubContext> attached = new CompletableFuture<>();
    private final Hub hub = Hub.builder(HubConfig.defaults()
                    .with("public_port", 0)
                    .with("control_port", 0)
                    .with("node_port", "off"))
            .extension(new Probe(attached))
            .serve();
    final HubContext context = attached.join();
    private final Registry registry = Registry.open(hub.uri());
    final View view = View.follow(registry, "s0");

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

    Fleet() throws IOException, InterruptedException {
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
}
