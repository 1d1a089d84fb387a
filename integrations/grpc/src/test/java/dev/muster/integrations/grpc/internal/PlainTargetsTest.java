package dev.muster.integrations.grpc.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannelBuilder;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The channels that have nothing to do with Muster. */
class PlainTargetsTest {
    @AutoClose
    private final Fleet fleet = new Fleet();

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1:", "localhost:", "dns:///localhost:"})
    void aHostAndPortIsDialled(String host) throws Exception {
        int port = fleet.server().getPort();
        assertThat(Fleet.call(fleet.channel(
                        ManagedChannelBuilder.forTarget(host + port).usePlaintext())))
                .isEqualTo(port);
    }

    /** The channels stay idle, so the name is never looked up. */
    @Test
    void aHostNamedMusterIsAHost() {
        assertThat(fleet.channel(ManagedChannelBuilder.forTarget("muster:50051"))
                        .authority())
                .isEqualTo("muster:50051");
        assertThat(fleet.channel(ManagedChannelBuilder.forAddress("muster", 50051))
                        .authority())
                .isEqualTo("muster:50051");
    }
}
