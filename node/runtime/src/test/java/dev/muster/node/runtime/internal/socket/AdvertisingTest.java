package dev.muster.node.runtime.internal.socket;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Advertising;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.Nic;
import dev.muster.node.internal.ListenAddress;
import dev.muster.node.runtime.TcpTransport;
import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.runtime.internal.transport.PeerAddresses;
import java.io.IOException;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The addresses here are data: nothing is bound or dialled. */
class AdvertisingTest {
    private static final List<Nic> MACHINE = List.of(
            nic("lo", "127.0.0.1"), nic("docker0", "172.17.0.1"), nic("eth0", "2001:db8::5"), nic("eth0", "192.0.2.5"));

    private static Nic nic(String name, String ip) {
        return new Nic(name, Hosts.literal(ip).orElseThrow());
    }

    @ParameterizedTest
    @CsvSource({
        "0.0.0.0,   ,            0,    ,              192.0.2.5:4000,  eth0",
        "0.0.0.0,   ,            0,    docker0,       172.17.0.1:4000, docker0",
        "::,        ,            0,    172.16.0.0/12, 172.17.0.1:4000, 172.16.0.0/12",
        "127.0.0.1, ,            0,    ,              127.0.0.1:4000,  bind",
        "0.0.0.0,   gw.example,  0,    docker0,       gw.example:4000, set",
        "127.0.0.1, 203.0.113.1, 9000, ,              203.0.113.1:9000, set"
    })
    void explicitSettingsWinThenAPreferenceThenTheLikeliestInterface(
            String bind, String host, int port, String network, String expected, String reason) throws IOException {
        Advertising.Choice choice =
                new Advertising(host, port, network).choose(nic("", bind).address(), 4000, () -> MACHINE);
        assertThat(choice.endpoint().address()).isEqualTo(expected);
        assertThat(choice.reason()).contains(reason);
    }

    @Test
    void aPreferenceThatNothingMeetsIsAnErrorThatListsWhatThereIs() {
        assertThatThrownBy(() -> new Advertising(null, 0, "10.0.0.0/8")
                        .choose(nic("", "0.0.0.0").address(), 1, () -> MACHINE))
                .hasMessageContaining("docker0 172.17.0.1");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0.0.0.0", "::", "[::]:80", "host:0", "host:00", "0:0:0:0:0:0:0:0"})
    void aWildcardOrPortZeroIsNeverAdvertised(String address) {
        assertThatThrownBy(() -> TcpTransport.builder().advertise(address)).hasMessageContaining("cannot advertise");
    }

    @Test
    void aDiallerPrefersASharedSubnetAndThenAnythingButLoopback() {
        ListenAddress loopback = new ListenAddress("lo", "127.0.0.1", 1, 8, null);
        ListenAddress far = new ListenAddress("ib0", "198.51.100.1", 1, 24, null);
        ListenAddress near = new ListenAddress("eth0", "192.0.2.9", 1, 24, null);
        assertThat(PeerAddresses.rank(List.of(loopback, far, near), MACHINE)).containsExactly(near, far);
        assertThat(PeerAddresses.rank(List.of(loopback, far), MACHINE)).containsExactly(far);
    }

    @Test
    void thisMachinesOwnAddressesAreDialledOnlyIfThePeersBestIsOne() {
        ListenAddress bridge = new ListenAddress("docker0", "172.17.0.1", 1, 16, null);
        ListenAddress near = new ListenAddress("eth0", "192.0.2.9", 1, 24, null);
        assertThat(PeerAddresses.rank(List.of(near, bridge), MACHINE)).containsExactly(near);
        assertThat(PeerAddresses.rank(List.of(bridge, near), MACHINE)).containsExactly(bridge, near);
    }

    @ParameterizedTest
    @CsvSource({
        "2001:DB8:0:0:0:0:0:5,     2001:db8::5,    4000",
        "2001:db8::1:0,            2001:db8::1:0,  4000",
        "[2001:0db8::0005]:9000,   2001:db8::5,    9000",
        "2001:db8::5%eth0,         2001:db8::5,    4000",
        "::ffff:192.0.2.5,         192.0.2.5,      4000",
        "Node_1.Example.:9000,     node_1.example., 9000"
    })
    void anySpellingIsAdvertisedInCanonicalForm(String given, String host, int port) throws IOException {
        assertThat(IpListener.ANYWHERE.advertising(given).advertised(4000)).isEqualTo(ListenAddress.of(host, port));
    }

    @ParameterizedTest
    @ValueSource(strings = {"a..b", "a..b:80", "-a", "010.0.0.1", "tcp://a:80", "user:hunter2@a:80", ""})
    void whatIsNoHostIsRefusedAtOnce(String address) {
        for (ThrowingCallable use : List.<ThrowingCallable>of(
                () -> TcpTransport.builder().advertise(address),
                () -> TcpTransport.builder().bind(address, 0))) {
            assertThatThrownBy(use).isInstanceOf(MalformedException.class).hasMessageNotContaining("hunter2");
        }
    }
}
