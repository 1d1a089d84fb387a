package dev.muster.node.testkit;

import dev.muster.node.runtime.TcpTransport;
import dev.muster.node.spi.StreamTransport;
import org.junit.jupiter.api.Tag;

@Tag("long")
class TcpStreamsTest extends StreamTransportContract {
    @Override
    protected StreamTransport create() {
        return TcpTransport.builder().bind("127.0.0.1", 0).buildForStreams();
    }
}
