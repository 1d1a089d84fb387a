package dev.muster.bench.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.muster.bench.BareHttp;
import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.servers.Programs;
import dev.muster.tests.servers.Scratch;
import io.etcd.jetcd.Client;
import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** One member of etcd, with the default settings. Those of the tests' cluster talk through proxies, which would slow them. */
record Etcd(Daemon daemon, int port) implements Member {
    static Etcd launch(int member, List<Integer> peerPorts) throws IOException {
        Scratch scratch = new Scratch();
        int port = Ports.free();
        String all = IntStream.range(0, peerPorts.size())
                .mapToObj(i -> "m" + i + "=" + url(peerPorts.get(i)))
                .collect(joining(","));
        List<String> command = List.of(
                Programs.find("etcd", "etcd"),
                "--name=m" + member,
                "--data-dir=" + scratch.path("data"),
                "--listen-client-urls=" + url(port),
                "--advertise-client-urls=" + url(port),
                "--listen-peer-urls=" + url(peerPorts.get(member)),
                "--initial-advertise-peer-urls=" + url(peerPorts.get(member)),
                "--initial-cluster=" + all);
        return new Etcd(new Daemon(scratch, Map.of(), command), port);
    }

    private static String url(int port) {
        return "http://127.0.0.1:" + port;
    }

    @Override
    public void awaitReady() throws IOException {
        daemon.awaitReady(port, "/health", "true");
    }

    @Override
    public boolean leads() throws IOException {
        JsonValue status = status();
        return status.get("leader")
                .string()
                .equals(status.get("header").get("member_id").string());
    }

    String version() throws IOException {
        return status().get("version").string();
    }

    private JsonValue status() throws IOException {
        try (BareHttp http = new BareHttp(port)) {
            return Json.parse(http.exchange(BareHttp.request("POST", "/v3/maintenance/status", "{}")));
        }
    }

    /** It speaks gRPC, which costs etcd less than its HTTP gateway does. */
    Client connect() {
        return Client.builder().target("ip:///127.0.0.1:" + port).build();
    }

    @Override
    public byte[] registration(String service, Endpoint endpoint) {
        return put("/" + service + "/" + endpoint.id(), endpoint.toJson());
    }

    static byte[] put(String key, String value) {
        return BareHttp.request(
                "POST", "/v3/kv/put", Json.text(Json.object("key", base64(key), "value", base64(value))));
    }

    static String base64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }
}
