package dev.muster.node.zmq;

import dev.muster.node.spi.Transport;
import dev.muster.node.testkit.TransportContract;
import java.time.Duration;
import org.junit.jupiter.api.Tag;

@Tag("long")
class ZmqTransportTest extends TransportContract {
    @Override
    protected Transport create(Duration grace) {
        return ZmqTransport.builder().bind("127.0.0.1", 0).teardownGrace(grace).build();
    }
}
