package dev.muster.cli.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Withdrawal;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.tests.servers.Ports;
import java.net.SocketException;
import java.security.Provider;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class TcpProxyTest extends ProxyFixture {
    @BeforeEach
    void startForTcp() throws Exception {
        start(true);
    }

    @Test
    void aProviderMaySpeakFirstAndItsWithdrawalDoesNotWaitForTheConnection() throws Exception {
        Provider provider = new Provider();
        Wire client = client();
        Wire server = provider.accept().send("hello");
        client.expect("hello");
        assertThat(provider.withdraw(LONG)).isEqualTo(Withdrawal.Outcome.CONFIRMED);
        client.send("still here");
        server.expect("still here");
        assertThat(proxy.drain(Duration.ofMillis(50))).isOne();
    }

    @Test
    void whatAClientSentBeforeItsProviderWasFoundArrivesWithItsEnd() throws Exception {
        IntStream.range(0, 5)
                .forEach(i -> list(Endpoint.of("127.0.0.1", Ports.free()).withWeight(60_000)));
        Provider provider = new Provider();
        Wire client = client().send("question");
        client.socket().shutdownOutput();
        try (Wire server = provider.accept()) {
            assertThat(server.rest()).isEqualTo("question");
            server.send("answer");
        }
        assertThat(client.rest()).isEqualTo("answer");
        assertThat(proxy.drain(LONG)).isZero();
    }

    @Test
    void aResetIsPassedOnAsAReset() throws Exception {
        Provider provider = new Provider();
        Wire client = client().send("a");
        try (Wire server = provider.accept().expect("a")) {
            server.socket().setSoLinger(true, 0);
        }
        assertThatThrownBy(client::rest).isInstanceOf(SocketException.class);
    }

    @Test
    void withNobodyToCallAConnectionIsReset() {
        assertThatThrownBy(() -> client().rest()).isInstanceOf(SocketException.class);
    }
}
