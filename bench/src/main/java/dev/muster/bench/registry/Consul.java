package dev.muster.bench.registry;

import dev.muster.bench.BareHttp;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.servers.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** One Consul server on disk. Writes go straight to its catalog, which is quicker than by way of the agent. */
record Consul(Daemon daemon, int port) implements HttpRegistry {
    static Consul start() throws IOException {
        Scratch scratch = new Scratch();
        int port = Ports.free();
        Path config = scratch.write("config.hcl", """
                server = true
                bootstrap = true
                bind_addr = "127.0.0.1"
                log_level = "warn"
                disable_update_check = true
                performance { raft_multiplier = 1 }
                limits { http_max_conns_per_client = 0 }
                ports { http = %d dns = -1 serf_lan = %d server = %d serf_wan = -1 }
                """.formatted(port, Ports.free(), Ports.free()));
        Daemon daemon = new Daemon(
                scratch,
                Map.of(),
                List.of(
                        Programs.find("consul", "consul"),
                        "agent",
                        "-config-file=" + config,
                        "-data-dir=" + scratch.path("data")));
        return new Consul(daemon.awaitReady(port, "/v1/status/leader", "127.0.0.1"), port);
    }

    String version() throws IOException {
        try (BareHttp http = new BareHttp(port)) {
            return Json.parse(http.get("/v1/agent/self"))
                    .get("Config")
                    .get("Version")
                    .string();
        }
    }

    /** On a node for each hundred ports, since a write costs more the more services its node has. */
    @Override
    public byte[] registration(String service, Endpoint endpoint) {
        return BareHttp.request(
                "PUT",
                "/v1/catalog/register",
                Json.text(Json.object(
                        "Node", "n" + endpoint.port() / 100,
                        "Address", endpoint.host(),
                        "Service",
                                Json.object(
                                        "ID",
                                        endpoint.id(),
                                        "Service",
                                        service,
                                        "Port",
                                        endpoint.port(),
                                        "Meta",
                                        endpoint.metadata()))));
    }

    @Override
    public String lookupPath() {
        return "/v1/catalog/service/%s?stale";
    }
}
