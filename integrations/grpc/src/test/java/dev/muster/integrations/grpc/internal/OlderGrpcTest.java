package dev.muster.integrations.grpc.internal;

import static dev.muster.integrations.grpc.internal.Fleet.await;
import static dev.muster.integrations.grpc.internal.Fleet.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.Withdrawal;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.integrations.grpc.GrpcChannels;
import dev.muster.integrations.grpc.GrpcHold;
import dev.muster.tests.servers.Libraries;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Server;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The nested classes run only in the JVMs that these tests start, each on an older grpc-java, and on the least SLF4J and Jackson that the hub's client takes. */
@Tag("long")
@Timeout(Libraries.TIMEOUT_SECONDS)
class OlderGrpcTest {
    private static Libraries grpc(String version) throws Exception {
        return Libraries.of(
                "io.grpc:grpc-netty-shaded:" + version,
                "io.grpc:grpc-stub:" + version,
                "org.slf4j:slf4j-api:1.7.36",
                "tools.jackson.core:jackson-core:3.0.0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"1.34.0", "1.69.0"})
    void fromTheLeastVersionOnEveryChannelWorks(String version) throws Exception {
        HubConfig config =
                HubConfig.defaults().withPorts(0, 0).with("node_port", "off").with("warm_up_ms", "0");
        try (Hub hub = Hub.builder(config).serve()) {
            grpc(version)
                    .withVariable("MUSTER_REGISTRY", hub.uri())
                    .runQuickTests(PlainTargetsTest.class, BalancerTest.class, PoliciesTest.class, Supported.class);
        }
    }

    @Test
    void belowItOtherChannelsWorkAndOursNamesIt() throws Exception {
        grpc("1.33.1").runQuickTests(PlainTargetsTest.class, TooOld.class);
    }

    static class Supported {
        @AutoClose
        private final Fleet fleet = new Fleet();

        @Test
        void aChannelOnTheDefaultRegistryFollowsProvidersAsTheyComeAndGo() throws Exception {
            ManagedChannel channel = fleet.channel(
                    ManagedChannelBuilder.forTarget("muster:///ports").usePlaintext());
            assertThatThrownBy(() -> call(channel))
                    .hasMessage("UNAVAILABLE: no endpoint of ports to call: none is registered");

            Server server = fleet.server();
            try (GrpcHold hold = GrpcHold.builder("ports", server).start()) {
                await().ignoreExceptions().until(() -> call(channel) == server.getPort());
                assertThat(hold.shutdown().outcome()).isEqualTo(Withdrawal.Outcome.CONFIRMED);
            }
            await().untilAsserted(
                            () -> assertThatThrownBy(() -> call(channel)).hasMessageEndingWith("none is registered"));
        }

        @Test
        void aRegistryOfTheChannelsOwnNamesTheVersionThatItNeeds() {
            assertThatThrownBy(() -> GrpcChannels.resolveWith(
                            fleet.registry, ManagedChannelBuilder.forTarget("muster:///ports")))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("resolveWith needs grpc-java 1.70 or newer");
        }
    }

    static class TooOld {
        @Test
        void aMusterTargetNamesTheLeastVersion() {
            assertThatThrownBy(ManagedChannelBuilder.forTarget("muster:///ports")::build)
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("needs grpc-java 1.34 or newer");
        }
    }
}
