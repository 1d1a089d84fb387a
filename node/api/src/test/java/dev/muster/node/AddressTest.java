package dev.muster.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import dev.muster.node.internal.AddressCodec;
import dev.muster.node.internal.ListenAddress;
import dev.muster.node.internal.Peers;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AddressTest {
    private static final HexFormat HEX = HexFormat.of();
    private static final byte[] LOOPBACK_5000 = HEX.parseHex("9195a0a93132372e302e302e31cd138820c0");

    @Test
    void entriesAreArraysOfIntegers() {
        WorkerAddress address = WorkerAddress.of(Map.of("tcp", LOOPBACK_5000));
        assertThat(HEX.formatHex(address.toBytes()))
                .isEqualTo("81a3746370dc0012cc91cc95cca0cca93132372e302e302e31cccd13cc8820ccc0");
        assertThat(Long.toUnsignedString(address.checksum())).isEqualTo("11781225692598109986");
        assertThat(address.entries().get("tcp")).isEqualTo(LOOPBACK_5000);
        assertThat(WorkerAddress.EMPTY.toBytes()).containsExactly(0x80);
    }

    @Test
    void listenAddressesArePositionalOrText() {
        List<ListenAddress> expected = List.of(new ListenAddress("", "127.0.0.1", 5000, 32, null));
        assertThat(AddressCodec.encodeListenAddresses(expected)).isEqualTo(LOOPBACK_5000);
        assertThat(AddressCodec.decodeListenAddresses(LOOPBACK_5000)).isEqualTo(expected);
        for (String text : List.of("tcp://127.0.0.1:5000", "grpc://127.0.0.1:5000", "127.0.0.1:5000")) {
            assertThat(AddressCodec.decodeListenAddresses(text.getBytes(UTF_8))).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "90",
                "81a161",
                "81a16191cd0100",
                "81a161dd7fffffff",
                "81a161c67fffffff",
                "81db7fffffff",
                "df7fffffff"
            })
    void refusesBytesThatAreNoAddressWithoutBelievingTheirLengths(String hex) {
        assertThatThrownBy(WorkerAddress.fromBytes(HEX.parseHex(hex))::entries).isInstanceOf(MalformedException.class);
    }

    @Test
    void peerInfoCarriesItsAddressAsNumbers() {
        String json =
                "{\"instance_id\":\"00112233-4455-4677-8899-aabbccddeeff\",\"worker_address\":[129,163,116,99,112,146,1,204,200]}";
        PeerInfo peer = PeerInfo.fromJson(json);
        assertThat(peer.address()).isEqualTo(WorkerAddress.of(Map.of("tcp", new byte[] {1, (byte) 200})));
        assertThat(peer.toJson()).isEqualTo(json);
        assertThatThrownBy(() -> PeerInfo.fromJson(json.replace("200", "256")))
                .hasMessageContaining("worker_address[8]");
    }

    @Test
    void aPeersEndpointPrefersAnAddressThatOthersCanDial() {
        byte[] both = AddressCodec.encodeListenAddresses(List.of(
                new ListenAddress("lo", "127.0.0.1", 1, 8, null), new ListenAddress("eth0", "192.0.2.1", 2, 24, 0)));
        InstanceId id = InstanceId.random();
        Endpoint endpoint = Peers.endpoint(PeerInfo.of(id, WorkerAddress.of(Map.of("tcp", both))));
        assertThat(endpoint).hasToString(id + "@192.0.2.1:2");
        assertThat(Peers.endpoint(PeerInfo.of(id, WorkerAddress.EMPTY)))
                .returns(0, Endpoint::port)
                .returns(Map.of("muster.peer", "gA=="), Endpoint::metadata);
    }
}
