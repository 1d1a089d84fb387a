package dev.muster.cli;

import dev.muster.discovery.internal.Hosts;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.TcpTransport;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a command's own node listens. A caller has to listen too, since replies come by a connection of their own. */
final class NodeOptions {
    @Option(
            names = "--advertise",
            paramLabel = "HOST",
            description =
                    "The address at which peers reach this node (MUSTER_ADVERTISE). Without it, a node whose hub is on loopback stays on loopback.")
    @Nullable
    String advertise;

    Node.Builder builder(String registryUri, int port) {
        Optional<String> address = Main.flagOrEnvironment(advertise, "MUSTER_ADVERTISE");
        boolean local = address.isPresent()
                ? address.get().matches("(localhost|127\\.0\\.0\\.1)(:[0-9]+)?")
                : RegistryUri.parse(registryUri).hosts(1).stream()
                        .allMatch(host -> host.host().equals("localhost") || Hosts.isLoopback(host.host()));
        TcpTransport.Builder tcp = TcpTransport.builder().bind(local ? "127.0.0.1" : "0.0.0.0", port);
        address.ifPresent(tcp::advertise);
        return Node.builder().transport(tcp.build());
    }
}
