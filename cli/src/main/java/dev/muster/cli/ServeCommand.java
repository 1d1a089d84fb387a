package dev.muster.cli;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Deadline;
import dev.muster.discovery.internal.Hosts;
import dev.muster.discovery.internal.Text;
import dev.muster.discovery.spi.RegistryUri;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.node.internal.Peers;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
        name = "serve",
        description = "Runs a hub until stopped. Flags beat the environment, which beats the config file.",
        footer = {
            "  muster serve",
            "  muster serve --config hub.yaml --public-port 0 --control-port 0",
            "  muster serve --bind 0.0.0.0 --token-file token.txt"
        })
final class ServeCommand extends Subcommand {
    private static final int MAX_CONFIG_BYTES = 1024 * 1024;

    @Option(names = "--config", paramLabel = "FILE", description = "A JSON or YAML config (MUSTER_CONFIG).")
    @Nullable
    String configFile;

    @Option(names = "--bind", paramLabel = "IP", description = "Where to listen (MUSTER_BIND; default 127.0.0.1).")
    @Nullable
    String bind;

    @Option(
            names = "--public-port",
            paramLabel = "N",
            description = "For lookups and watches; 0 picks one (MUSTER_PUBLIC_PORT; default 1337).")
    @Nullable
    String publicPort;

    @Option(
            names = "--control-port",
            paramLabel = "N",
            description = "For registration; 0 picks one (MUSTER_CONTROL_PORT; default 8337).")
    @Nullable
    String controlPort;

    @Option(
            names = "--node-port",
            paramLabel = "N|off",
            description = "For the node that probes registered nodes (MUSTER_NODE_PORT; default 0, a free one).")
    @Nullable
    String nodePort;

    @Option(
            names = "--advertise",
            paramLabel = "HOST",
            description = "The address at which nodes reach that node (MUSTER_ADVERTISE).")
    @Nullable
    String advertise;

    @Option(names = "--insecure", description = "Allows listening beyond loopback with no token (MUSTER_INSECURE).")
    @Nullable
    Boolean insecure;

    @Override
    public Integer call() throws InterruptedException {
        if (shared.registry != null) {
            throw new MalformedException(
                    "serve takes no --registry: say where it listens with --bind and --public-port");
        }
        HubConfig config = Main.flagOrEnvironment(configFile, "MUSTER_CONFIG")
                .map(ServeCommand::read)
                .orElse(HubConfig.defaults());
        config = override(config, "bind_addr", "--bind", bind);
        config = override(config, "public_port", "--public-port", publicPort);
        config = override(config, "control_port", "--control-port", controlPort);
        config = override(config, "node_port", "--node-port", nodePort);
        config = override(config, "advertise", "--advertise", advertise);
        config = override(config, "token_file", "--token-file", shared.tokenFile);
        config = override(config, "insecure", "--insecure", insecure);

        CompletableFuture<Boolean> stop = Termination.requested();
        try (Hub hub = Hub.builder(config).serve()) {
            announce(hub, config.tokenFile());
            var unused = stop.thenRun(hub::beginShutdown);
            hub.awaitStopped(Deadline.FOREVER);
        }
        return stop.isDone() ? 0 : 1;
    }

    private static HubConfig override(HubConfig config, String key, String flag, @Nullable Object value) {
        String variable = "MUSTER" + flag.substring(1).replace('-', '_').toUpperCase(Locale.ROOT);
        try {
            return Main.flagOrEnvironment(value, variable)
                    .map(text -> config.with(key, text))
                    .orElse(config);
        } catch (MalformedException e) {
            throw new MalformedException((value != null ? flag : variable) + ": " + e.getMessage(), e);
        }
    }

    private static HubConfig read(String file) {
        try (InputStream in = Files.newInputStream(Path.of(file))) {
            byte[] bytes = in.readNBytes(MAX_CONFIG_BYTES + 1);
            if (bytes.length > MAX_CONFIG_BYTES) {
                throw new MalformedException("a config file may have up to 1 MiB");
            }
            return HubConfig.parse(bytes);
        } catch (IOException | MalformedException e) {
            throw new MalformedException(file + ": " + Text.describe(e), e);
        }
    }

    private void announce(Hub hub, Optional<Path> tokenFile) {
        String host = RegistryUri.parse(hub.uri()).hosts(0).getFirst().host();
        String open = "http://" + Hosts.address(host, hub.publicAddress().getPort());
        String control = "http://" + Hosts.address(host, hub.controlAddress().getPort());
        String token = tokenFile
                .map(file -> " -H \"Authorization: Bearer $(tr -cd '!-~' < '"
                        + file.toAbsolutePath().toString().replace("'", "'\\''") + "')\"")
                .orElse("");
        boolean everywhere = hub.publicAddress().getAddress().isAnyLocalAddress();
        out().println("Muster hub is ready" + (everywhere ? " on every interface" : ""));
        out().println("  registry  " + hub.uri());
        out().println("  public    " + open);
        out().println("  control   " + control);
        hub.node()
                .ifPresent(node ->
                        out().println("  node      " + Peers.endpoint(node).address()));
        out().println("Register an endpoint for 10 s:");
        out().println("  curl -sS "
                + (host.contains(":")
                        ? "-g '" + control + "/v1/services/greeter/endpoints'"
                        : control + "/v1/services/greeter/endpoints")
                + token + " -H 'Content-Type: application/json' -d '{\"host\":\"127.0.0.1\",\"port\":12000}'");
    }
}
