package dev.muster.tests.node;

import static org.awaitility.Awaitility.await;

import dev.muster.node.PeerInfo;
import dev.muster.tests.cluster.HubCluster;
import dev.muster.tests.servers.Child;
import dev.muster.tests.support.HubFixture;
import dev.muster.tests.support.HubProcess;
import dev.muster.tests.support.Owner;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A Rust peer registers once and sends no HTTP heartbeat, so each new leader must go on probing it. */
@Tag("long")
class RustPeerOnAClusterTest extends HubFixture {
    @Test
    @Timeout(value = 30, unit = TimeUnit.MINUTES)
    void itStaysListedThroughAnElectionAndIsEvictedWhenKilled() throws Exception {
        Child rust =
                closing(Child.start(List.of(RustPeers.build(".", "rust-peer").toString(), "tcp"), Map.of()));
        PeerInfo peer = PeerInfo.fromJson(rust.awaitLine("instance_id"));
        HubCluster cluster =
                closing(new HubCluster()).start("ttl_ms: 4000, heartbeat_interval_ms: 200, heartbeat_max_failures: 10");
        HubProcess leader = cluster.leader();
        String credential = leader.control
                .post("/v1/instances", "{'peer':" + peer.toJson() + "}")
                .is(200)
                .field("credential");
        Owner owner = new Owner(
                cluster.allBut(leader).getFirst().control, peer.instanceId().toString(), credential);
        await().until(() -> owner.lookUp().status() == 200);

        leader.process().signal("KILL");

        stays(Duration.ofSeconds(8), () -> owner.lookUp().status() == 200);
        owner.heartbeat().is(200);
        rust.close();
        await().until(() -> owner.lookUp().status() == 404);
    }
}
