package dev.muster.node.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.node.Message;
import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.node.internal.Peers;
import dev.muster.tests.servers.Names;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PeerNamesTest extends NodeFixture {
    /** This node would refuse to advertise such a name, but a peer may have, and a hosts file can hold it. */
    @Test
    void aPeerIsDialledByANameThatDnsDoesNotAllow() {
        Node server = node();
        server.handle(WORK, Message::body);
        String name = "web-.muster.test";
        Names.set(name, "127.0.0.1");
        String entry = "tcp://" + name + ":" + Peers.endpoint(server.peerInfo()).port();
        PeerInfo named =
                PeerInfo.of(server.peerInfo().instanceId(), WorkerAddress.of(Map.of("tcp", entry.getBytes(UTF_8))));

        assertThat(node().peer(named).call(WORK, "reached")).isEqualTo("reached");
    }
}
