package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.node.PeerInfo;
import dev.muster.node.WorkerAddress;
import dev.muster.node.internal.AddressCodec;
import dev.muster.node.internal.ListenAddress;
import dev.muster.node.internal.Peers;
import dev.muster.node.internal.QuicEntry;
import dev.muster.node.runtime.Node;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Names;
import dev.muster.tests.servers.Ports;
import java.net.DatagramSocket;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Peers that are known by a name, or by several addresses. Nothing listens on {@link #DEAD} unless a test puts it there. */
@Tag("long")
class NodeNamesTest extends ListenersFixture {
    static final List<String> KINDS =
            List.of("tcp", "tls", "quic", "grpc", "zmq", "tcp-stream", "tls-stream", "grpc-stream");

    private static final String LIVE = "127.0.0.1";
    private static final String DEAD = "127.0.0.2";

    /** The node's address with one transport's entry replaced by a list of these hosts. */
    private static PeerInfo listing(Node node, String key, int port, String... hosts) {
        Map<String, byte[]> entries = new HashMap<>(node.peerInfo().address().entries());
        List<ListenAddress> listed = List.of(hosts).stream()
                .map(host -> ListenAddress.of(host, port))
                .toList();
        entries.compute(
                key,
                (unused, entry) -> key.equals("quic")
                        ? new QuicEntry(listed, QuicEntry.decode(entry).fingerprint(), List.of()).encode()
                        : AddressCodec.encodeListenAddresses(listed));
        return PeerInfo.of(node.peerInfo().instanceId(), WorkerAddress.of(entries));
    }

    @ParameterizedTest
    @FieldSource("KINDS")
    void aNameInAnySpellingIsDialledAtEachOfItsAddressesInBothDirections(String kind) throws Exception {
        for (String label : List.of("node", "compose_node_")) {
            String name = Names.create(label, DEAD, LIVE);
            Listeners listeners = listeners(kind, name);
            Node caller = closing(listeners.start(LIVE, 0, name));
            Node server = closing(listeners.start(LIVE, 0, name.toUpperCase(Locale.ROOT) + "."));
            assertThat(listeners.carry(caller, server, name)).isEqualTo(name);
        }
    }

    @ParameterizedTest
    @FieldSource("KINDS")
    void anIpv6AddressWorksInAnySpellingAndIsAdvertisedAsRustReadsIt(String kind) throws Exception {
        Listeners listeners = listeners(kind, "::1");
        int port = Ports.free();
        Node caller = closing(listeners.start("0:0:0:0:0:0:0:1", 0, "::0001%lo"));
        Node server = closing(listeners.start("::1", port, "[0::0:1]:" + port));
        assertThat(listeners.carry(caller, server, "six")).isEqualTo("six");
        byte[] entry = server.peerInfo().address().entries().get(listeners.key());
        assertThat(Peers.listenAddresses(listeners.key(), entry)).containsExactly(ListenAddress.of("::1", port));
    }

    @ParameterizedTest
    @FieldSource("KINDS")
    void aListedAddressThatIsDeadIsPassedOverAndIfAllAreTheErrorNamesEach(String kind) throws Exception {
        Listeners listeners = listeners(kind, LIVE);
        int port = Ports.free();
        Node caller = closing(listeners.start());
        Node server = closing(listeners.start(LIVE, port, LIVE));
        PeerInfo allDead = listing(server, listeners.key(), port, DEAD, "127.0.0.3");
        assertThatThrownBy(() -> listeners.carry(caller, server, allDead, ""))
                .hasMessageContainingAll("cannot connect to 127.0.0.2:" + port, "cannot connect to 127.0.0.3:" + port);
        PeerInfo oneLive = listing(server, listeners.key(), port, "127.0.0.4", LIVE);
        assertThat(listeners.carry(caller, server, oneLive, "found")).isEqualTo("found");
    }

    /** Side by side, since each waits for a timeout. A plain stream's connection gets no answer by which to tell. */
    @Test
    void anAddressThatIsABlackHoleIsPassedOver() throws Exception {
        List<Future<String>> carried = new ArrayList<>();
        for (String kind : List.of("tcp", "tls", "quic", "grpc", "zmq", "tls-stream", "grpc-stream")) {
            String name = Names.create("node", DEAD, LIVE);
            Listeners listeners = listeners(kind, name, LIVE);
            int port = Ports.free();
            closing(new ServerSocket(port, 50, Names.loopback(DEAD)));
            closing(new DatagramSocket(port, Names.loopback(DEAD)));
            Node caller = closing(listeners.start());
            Node server = closing(listeners.start(LIVE, port, name));
            PeerInfo address = kind.equals("quic") ? listing(server, kind, port, name) : server.peerInfo();
            carried.add(async(() -> listeners.carry(caller, server, address, "past")));
        }
        for (Future<String> text : carried) {
            assertThat(text.get()).isEqualTo("past");
        }
    }

    @Test
    void aProxyWithNothingBehindItAndAnotherInstanceArePassedOver() throws Exception {
        String name = Names.create("node", DEAD, "127.0.0.3", LIVE);
        Listeners listeners = listeners("tcp");
        int port = Ports.free();
        closing(new FaultProxy(Names.loopback(DEAD), port, port)).refuse(true);
        closing(Node.builder().tcp("127.0.0.3", port).start());
        Node server = closing(listeners.start(LIVE, port, name));
        assertThat(listeners.carry(closing(listeners.start()), server, "found")).isEqualTo("found");
    }

    @ParameterizedTest
    @ValueSource(strings = {"tcp", "tls", "grpc", "zmq"})
    void aNameIsResolvedAgainWhenItsConnectionIsLost(String kind) throws Exception {
        String name = Names.create("node", "127.0.0.3");
        Listeners listeners = listeners(kind, name, LIVE);
        int port = Ports.free();
        FaultProxy before = closing(new FaultProxy(Names.loopback("127.0.0.3"), port, port));
        Node caller = closing(listeners.start());
        Node server = closing(listeners.start(LIVE, port, name));
        assertThat(listeners.carry(caller, server, "before")).isEqualTo("before");
        Names.set(name, LIVE);
        before.close();
        await().ignoreExceptions()
                .until(() -> listeners.carry(caller, server, "after").equals("after"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"tls", "tls-stream"})
    void aCertificateForAnotherNameIsRefusedInEverySpelling(String kind) throws Exception {
        Listeners listeners = listeners(kind, LIVE, "other_node.muster.test");
        Node caller = closing(listeners.start());
        for (String name : List.of(Names.create("node", LIVE) + ".", Names.create("compose_node_", LIVE))) {
            Node server = closing(listeners.start(LIVE, 0, name));
            assertThatThrownBy(() -> listeners.carry(caller, server, ""))
                    .hasMessageContaining("cannot connect to " + name)
                    .hasMessageFindingMatch("No subject alternative DNS name|does not list the name");
        }
    }

    @Test
    void aNameThatDoesNotResolveIsNamed() throws Exception {
        String name = Names.create("absent");
        Listeners listeners = listeners("tcp");
        Node server = closing(listeners.start(LIVE, 0, name));
        assertThatThrownBy(() -> listeners.carry(closing(listeners.start()), server, ""))
                .hasMessageContaining("unknown host " + name);
    }
}
