package dev.muster.integrations.grpc.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.integrations.grpc.GrpcChannels;
import dev.muster.integrations.grpc.GrpcHold;
import dev.muster.tests.servers.Certificates;
import dev.muster.tests.servers.Names;
import io.grpc.Grpc;
import io.grpc.ManagedChannelBuilder;
import io.grpc.Server;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Tag("long")
class HostNamesTest {
    @AutoClose
    private static final Certificates CERTIFICATES = new Certificates();

    @AutoClose
    private final Fleet fleet = new Fleet();

    private Server serverAt(String address, String certified) throws IOException {
        Certificates.Issued issued = CERTIFICATES.issue(certified);
        return fleet.unstarted(NettyServerBuilder.forAddress(
                        new InetSocketAddress(Names.loopback(address), 0),
                        TlsServerCredentials.create(
                                issued.cert().toFile(), issued.key().toFile())))
                .start();
    }

    private ManagedChannelBuilder<?> caller(String service) throws IOException {
        return GrpcChannels.resolveWith(
                fleet.registry,
                Grpc.newChannelBuilder(
                        "muster:///" + service,
                        TlsChannelCredentials.newBuilder()
                                .trustManager(CERTIFICATES.ca().toFile())
                                .build()));
    }

    /** Nothing listens at a name's first address. */
    @ParameterizedTest
    @CsvSource({"Web_1, '', 127.0.0.2", "web, ., 127.0.0.2", "web, '', ::1", ", 0:0:0:0:0:0:0:1, ::1"})
    void eachSpellingOfAHostIsCalledUnderTheServicesName(String label, String ending, String address) throws Exception {
        Server server = serverAt(address, "ports");
        String host = (label == null ? "" : Names.create(label, "127.0.0.3", address)) + ending;
        try (GrpcHold hold = GrpcHold.builder(fleet.registry, "Ports", server)
                .advertise(host)
                .start()) {
            assertThat(Fleet.call(fleet.channel(caller("Ports")))).isEqualTo(server.getPort());
        }
    }

    @Test
    void aCertificateForTheHostIsAcceptedOnlyUnderThatAuthority() throws Exception {
        String host = Names.create("web", "127.0.0.1");
        Server server = serverAt("127.0.0.1", host);
        try (GrpcHold hold = GrpcHold.builder(fleet.registry, "ports", server)
                .advertise(host)
                .start()) {
            assertThatThrownBy(() -> Fleet.call(fleet.channel(caller("ports"))))
                    .hasStackTraceContaining("No subject alternative DNS name matching ports");
            assertThat(Fleet.call(fleet.channel(caller("ports").overrideAuthority(host))))
                    .isEqualTo(server.getPort());
        }
    }

    @Test
    void aServiceWithAnUnderscoreIsCalledUnderAnAuthorityThatJavaCanCheck() throws Exception {
        Server server = serverAt("127.0.0.1", "my-ports");
        try (GrpcHold hold =
                GrpcHold.builder(fleet.registry, "my_ports", server).start()) {
            assertThatThrownBy(() -> Fleet.call(fleet.channel(caller("my_ports"))))
                    .hasStackTraceContaining("Illegal given domain name: my_ports");
            assertThat(Fleet.call(fleet.channel(caller("my_ports").overrideAuthority("my-ports"))))
                    .isEqualTo(server.getPort());
        }
    }
}
