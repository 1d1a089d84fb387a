package dev.muster.node.grpc;

import dev.muster.node.spi.StreamTransport;
import dev.muster.node.testkit.StreamTransportContract;
import org.junit.jupiter.api.Tag;

@Tag("long")
class GrpcStreamsTest extends StreamTransportContract {
    @Override
    protected StreamTransport create() {
        return GrpcTransport.builder().bind("127.0.0.1", 0).buildForStreams();
    }
}
