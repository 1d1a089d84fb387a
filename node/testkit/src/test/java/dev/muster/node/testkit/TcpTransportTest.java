package dev.muster.node.testkit;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.node.internal.Peers;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.TcpTransport;
import dev.muster.node.spi.Transport;
import java.io.UncheckedIOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class TcpTransportTest extends TransportContract {
    @Override
    protected Transport create(Duration grace) {
        return TcpTransport.builder().bind("127.0.0.1", 0).teardownGrace(grace).build();
    }

    @Test
    void aTakenPortIsNamedAndIsFreeAgainOnReturn() {
        Node first = Node.builder().tcp("127.0.0.1", 0).start();
        int port = Peers.endpoint(first.peerInfo()).port();
        assertThatThrownBy(Node.builder().tcp("127.0.0.1", port)::start)
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining("127.0.0.1:" + port);
        first.close();
        Node.builder().tcp("127.0.0.1", port).start().close();
    }
}
