package dev.muster.cli;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.security.Tls;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.TcpTransport;
import java.util.Locale;
import java.util.Optional;
import javax.net.ssl.SSLContext;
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

    @Option(
            names = "--node-tls",
            paramLabel = "MODE",
            description =
                    "TLS between nodes, with the --tls-* files: off, on, or required to ask callers for a certificate too (MUSTER_NODE_TLS; default off).")
    @Nullable
    String tls;

    Node.Builder builder(Main shared, int port) {
        Optional<String> address = Main.flagOrEnvironment(advertise, "MUSTER_ADVERTISE");
        boolean local = address.isPresent()
                ? address.get().matches("(localhost|127\\.0\\.0\\.1)(:[0-9]+)?")
                : RegistryUri.parse(shared.registryUri()).hosts(1).stream()
                        .allMatch(host -> host.host().equals("localhost") || Hosts.isLoopback(host.host()));
        TcpTransport.Builder tcp = TcpTransport.builder().bind(local ? "127.0.0.1" : "0.0.0.0", port);
        address.ifPresent(tcp::advertise);
        switch (Main.flagOrEnvironment(tls, "MUSTER_NODE_TLS").orElse("off").toLowerCase(Locale.ROOT)) {
            case "off" -> {}
            case "on" -> tcp.tls(context(shared.tls()));
            case "required" -> tcp.mutualTls(context(shared.tls()));
            default -> throw new MalformedException("--node-tls is off, on or required");
        }
        return Node.builder().transport(tcp.build());
    }

    private static SSLContext context(Tls files) {
        if (files.keys() == null) {
            throw new MalformedException("--node-tls needs --tls-cert and --tls-key, since every node listens");
        }
        return files.context();
    }
}
