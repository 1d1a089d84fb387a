package dev.muster.node.ucx;

import dev.muster.node.spi.Transport;
import dev.muster.node.testkit.TransportContract;
import java.time.Duration;
import org.junit.jupiter.api.Tag;

@Tag("long")
class UcxOverTcpTest extends TransportContract {
    @Override
    protected Transport create(Duration grace) {
        return Ucx.TCP.builder().teardownGrace(grace).build();
    }
}
