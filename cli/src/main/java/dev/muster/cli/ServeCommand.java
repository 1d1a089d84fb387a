package dev.muster.cli;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.Hub;
import dev.muster.hub.server.HubConfig;
import dev.muster.hub.server.HubStartException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "serve",
        description = "Runs a hub until stopped. Flags beat the environment, which beats the config file.",
        footer = {
            "  muster serve",
            "  muster serve --config hub.yaml --public-port 0 --control-port 0",
            "  muster serve --bind 0.0.0.0 --token-file token.txt",
            "  muster serve --data a --name a --cluster a=HOST:7338,b=HOST:7338,c=HOST:7338",
            "  muster serve --store etcd://localhost:2379/muster-hub --standby"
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

    @Mixin
    FrontendOptions frontends = new FrontendOptions();

    @Option(
            names = "--node-port",
            paramLabel = "N|off",
            description = "For the node that probes registered nodes (MUSTER_NODE_PORT; default 0, a free one).")
    @Nullable
    String nodePort;

    @Option(
            names = "--node-socket",
            paramLabel = "FILE|off",
            description = "That node's Unix socket (MUSTER_NODE_SOCKET; default a temporary one, on loopback).")
    @Nullable
    String nodeSocket;

    @Option(
            names = "--advertise",
            paramLabel = "HOST",
            description = "The address at which nodes reach that node (MUSTER_ADVERTISE).")
    @Nullable
    String advertise;

    @Option(
            names = "--insecure",
            description =
                    "Allows listening beyond loopback with no token, and answers to any host name (MUSTER_INSECURE).")
    @Nullable
    Boolean insecure;

    @Option(
            names = "--store",
            paramLabel = "disk|memory|URI",
            description =
                    "Where registrations are kept; a URI is etcd://HOST:PORT,.../PREFIX (MUSTER_STORE; default disk).")
    @Nullable
    String store;

    @Option(
            names = "--data",
            paramLabel = "DIR",
            description = "The disk store's folder (MUSTER_DATA; default one under ~/.local/state/muster).")
    @Nullable
    String data;

    @Option(names = "--name", paramLabel = "NAME", description = "Which member of --cluster this hub is (MUSTER_NAME).")
    @Nullable
    String name;

    @Option(
            names = "--cluster",
            paramLabel = "NAME=HOST:PORT,...",
            description = "The cluster's members, at their cluster ports (MUSTER_CLUSTER).")
    @Nullable
    String cluster;

    @Option(
            names = "--join",
            description = "Never forms a new cluster, and waits for 'muster cluster add' (MUSTER_JOIN).")
    @Nullable
    Boolean join;

    @Option(
            names = "--restore",
            paramLabel = "PATH",
            description = "Fills an empty folder from a backup, or from another hub's folder (MUSTER_RESTORE).")
    @Nullable
    String restore;

    @Option(
            names = "--cluster-bind",
            paramLabel = "IP",
            description =
                    "Where the cluster port listens (MUSTER_CLUSTER_BIND; default by this hub's address in --cluster).")
    @Nullable
    String clusterBind;

    @Option(
            names = "--cluster-port",
            paramLabel = "N",
            description = "The cluster port, if it is forwarded from the one in --cluster (MUSTER_CLUSTER_PORT).")
    @Nullable
    String clusterPort;

    @Option(
            names = "--cluster-tls",
            paramLabel = "MODE",
            description = "off or required (MUSTER_CLUSTER_TLS; default required beyond loopback).")
    @Nullable
    String clusterTls;

    @Option(
            names = "--standby",
            description = "Waits, listening nowhere, until no other hub holds the store (MUSTER_STANDBY).")
    @Nullable
    Boolean standby;

    @Option(
            names = "--public-bind",
            paramLabel = "IP",
            description = "As --bind, for the public port alone (MUSTER_PUBLIC_BIND).")
    @Nullable
    String publicBind;

    @Option(
            names = "--control-bind",
            paramLabel = "IP",
            description = "As --bind, for the control port alone (MUSTER_CONTROL_BIND).")
    @Nullable
    String controlBind;

    @Option(
            names = "--node-bind",
            paramLabel = "IP",
            description = "As --bind, for the node port alone (MUSTER_NODE_BIND).")
    @Nullable
    String nodeBind;

    @Option(
            names = "--public-tls",
            paramLabel = "MODE",
            description =
                    "off, on, or for client certificates optional or required (MUSTER_PUBLIC_TLS; default on, given --tls-cert).")
    @Nullable
    String publicTls;

    @Option(
            names = "--control-tls",
            paramLabel = "MODE",
            description = "The same for the control port (MUSTER_CONTROL_TLS).")
    @Nullable
    String controlTls;

    @Option(
            names = "--node-tls",
            paramLabel = "MODE",
            description = "off, on or required, as on every registered node (MUSTER_NODE_TLS; default off).")
    @Nullable
    String nodeTls;

    @Option(
            names = "--protect-reads",
            description = "Lookups and watches need a token or an identity too (MUSTER_PROTECT_READS).")
    @Nullable
    Boolean protectReads;

    @Option(
            names = "--allowed-hosts",
            paramLabel = "NAME",
            split = ",",
            description =
                    "Names besides localhost that a port on loopback with no TLS answers to (MUSTER_ALLOWED_HOSTS).")
    @Nullable
    List<String> allowedHosts;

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
        config = override(config, "node_socket", "--node-socket", nodeSocket);
        config = override(config, "advertise", "--advertise", advertise);
        config = override(config, "token_file", "--token-file", shared.tokenFile);
        config = override(config, "insecure", "--insecure", insecure);

        config = frontends.applyTo(config);
        config = override(config, "store", "--store", store).withDefault("store", "disk");
        config = override(config, "data", "--data", data);
        config = override(config, "name", "--name", name);
        config = override(config, "cluster", "--cluster", cluster);
        config = override(config, "join", "--join", join);
        config = override(config, "restore", "--restore", restore);
        config = override(config, "cluster_bind_addr", "--cluster-bind", clusterBind);
        config = override(config, "cluster_port", "--cluster-port", clusterPort);
        config = override(config, "cluster_tls", "--cluster-tls", clusterTls);
        config = override(config, "standby", "--standby", standby);
        config = override(config, "public_bind_addr", "--public-bind", publicBind);
        config = override(config, "control_bind_addr", "--control-bind", controlBind);
        config = override(config, "node_bind_addr", "--node-bind", nodeBind);
        config = override(config, "tls_cert_file", "--tls-cert", shared.tlsCert);
        config = override(config, "tls_key_file", "--tls-key", shared.tlsKey);
        config = override(config, "tls_ca_file", "--tls-ca", shared.tlsCa);
        config = override(config, "public_tls", "--public-tls", publicTls);
        config = override(config, "control_tls", "--control-tls", controlTls);
        config = override(config, "node_tls", "--node-tls", nodeTls);
        config = override(
                config,
                "allowed_hosts",
                "--allowed-hosts",
                allowedHosts == null ? null : String.join(",", allowedHosts));
        return serve(override(config, "protect_reads", "--protect-reads", protectReads));
    }

    /** A hub that stops unasked has lost its store, which is a failure. */
    private int serve(HubConfig config) throws InterruptedException {
        CompletableFuture<Boolean> stop = Termination.requested();
        var unused = stop.thenRun(Thread.currentThread()::interrupt);
        BatchedLog log = BatchedLog.install();
        try (Hub hub = Hub.builder(config).serve()) {
            HubBanner.lines(hub, config).forEach(out()::println);
            hub.awaitStopped(Deadline.FOREVER);
        } catch (InterruptedException | HubStartException e) {
            if (!stop.isDone()) {
                throw e;
            }
        } finally {
            log.finish();
        }
        return stop.isDone() ? 0 : 1;
    }

    static HubConfig override(HubConfig config, String key, String flag, @Nullable Object value) {
        String variable = "MUSTER" + flag.substring(1).replace('-', '_').toUpperCase(Locale.ROOT);
        try {
            return Main.flagOrEnvironment(value, variable)
                    .filter(text -> value != null || !isServiceLink(variable, text))
                    .map(text -> config.with(key, text))
                    .orElse(config);
        } catch (MalformedException e) {
            throw new MalformedException((value != null ? flag : variable) + ": " + e.getMessage(), e);
        }
    }

    /** For a service named like muster-public, Kubernetes and Docker set {@code MUSTER_PUBLIC_PORT}. Docker sets a name too. */
    private static boolean isServiceLink(String variable, String value) {
        return (variable.endsWith("_PORT") && value.matches("(tcp|udp|sctp)://\\S+:[0-9]+"))
                || (variable.endsWith("_NAME") && value.startsWith("/"));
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
}
