package dev.muster.bench.registry;

import dev.muster.bench.BareHttp;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.servers.Scratch;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One Consul server on disk. Writes go straight to its catalog, which is quicker than by way of the agent. */
record Consul(Daemon daemon, int port, int peerPort, int dnsPort) implements HttpRegistry, Member {
    private static final String LEADER = "/v1/status/leader";

    static Consul start() throws IOException {
        return startCluster(1).members().getFirst();
    }

    static Cluster<Consul> startCluster(int size) throws IOException {
        List<Integer> gossipPorts = Stream.generate(Ports::free).limit(size).toList();
        return Cluster.start(size, (member, peerPorts) -> launch(member, peerPorts.get(member), gossipPorts));
    }

    /** It has the timing that is advised for production, five times as quick as the default. A killed server keeps its vote. */
    private static Consul launch(int member, int peerPort, List<Integer> gossipPorts) throws IOException {
        Scratch scratch = new Scratch();
        int port = Ports.free();
        int dnsPort = Ports.free();
        Path config = scratch.write("config.hcl", """
                server = true
                node_name = "m%d"
                bootstrap_expect = %d
                bind_addr = "127.0.0.1"
                log_level = "warn"
                disable_update_check = true
                disable_host_node_id = true
                retry_interval = "200ms"
                performance { raft_multiplier = 1 }
                autopilot { cleanup_dead_servers = false }
                limits { http_max_conns_per_client = 0 }
                ports { http = %d dns = %d serf_lan = %d server = %d serf_wan = -1 }
                """.formatted(
                        member, gossipPorts.size(), port, dnsPort, gossipPorts.get(member), peerPort));
        List<String> command = new ArrayList<>(List.of(
                Programs.find("consul", "consul"),
                "agent",
                "-config-file=" + config,
                "-data-dir=" + scratch.path("data")));
        gossipPorts.subList(0, member).forEach(earlier -> command.add("-retry-join=127.0.0.1:" + earlier));
        return new Consul(new Daemon(scratch, Map.of(), command), port, peerPort, dnsPort);
    }

    @Override
    public void awaitReady() throws IOException {
        daemon.awaitReady(port, LEADER, "127.0.0.1");
    }

    @Override
    public boolean leads() throws IOException {
        try (BareHttp http = new BareHttp(port)) {
            return http.get(LEADER).contains(":" + peerPort);
        }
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
