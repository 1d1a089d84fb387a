package dev.muster.tests.node;

import static org.awaitility.Awaitility.await;

import dev.muster.hub.server.Hub;
import dev.muster.node.PeerInfo;
import dev.muster.tests.servers.Child;
import dev.muster.tests.support.Owner;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A Rust peer sends no HTTP heartbeat, so only the hub's probes keep it listed. */
@Tag("long")
class RustPeerOnHubTest extends NodeFixture {
    private static Map<String, Path> programs;

    @BeforeAll
    @Timeout(value = 60, unit = TimeUnit.MINUTES)
    static void buildThePeers() throws InterruptedException {
        programs = Map.of(
                "0.21.0", RustPeers.build(".", "rust-peer"), "0.12.0", RustPeers.build("older", "older-rust-peer"));
    }

    @ParameterizedTest
    @CsvSource({"0.21.0,uds", "0.12.0,uds", "0.21.0,tcp", "0.21.0,quic", "0.21.0,grpc", "0.21.0,zmq"})
    void aPeerWithOneTransportOutlivesItsTtlAndIsEvictedWhenKilled(
            String release, String transport, @TempDir Path folder) throws Exception {
        set("heartbeat_interval_ms", 150, "heartbeat_max_failures", 10);
        Hub.Builder builder = builder();
        if (!List.of("uds", "tcp").contains(transport)) {
            builder.nodeTransport(() -> Loopback.transport(transport));
        }
        hub = builder.serve();
        String program = programs.get(release).toString();
        Child rust = closing(Child.start(
                transport.equals("uds")
                        ? List.of(program, "uds", folder.resolve("rust").toString())
                        : List.of(program, transport),
                Map.of()));
        Owner owner = register(PeerInfo.fromJson(rust.awaitLine("instance_id")), null);
        await().until(() -> probe(owner).status() == 200);

        outliveTheTtl(owner);
        rust.close();
        await().until(() -> owner.lookUp().status() == 404);
    }
}
