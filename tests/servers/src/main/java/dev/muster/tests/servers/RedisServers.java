package dev.muster.tests.servers;

import static dev.muster.tests.servers.Programs.command;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Real Redis or Valkey on loopback, with no persistence: one server, a cluster, or a master with replicas and sentinels. */
public final class RedisServers implements AutoCloseable {
    /** The name under which the sentinels know their master. */
    public static final String MASTER = "main";

    private final String redis;
    private final String cli;
    private final String announced;
    private final Certificates.@Nullable Issued tls;
    private final Scratch scratch = new Scratch();
    private final List<Server> servers = new ArrayList<>();
    private final List<Server> sentinels = new ArrayList<>();

    private final List<String> cliFlags = new ArrayList<>();

    /** What to start. Each method but the last three changes this object and returns it. */
    public static final class Builder {
        private String product = "redis";
        private String announced = "127.0.0.1";
        private Certificates.@Nullable Issued tls;

        private Builder() {}

        /** {@code redis} or {@code valkey}. */
        public Builder product(String name) {
            product = name;
            return this;
        }

        /** The servers speak only TLS, and want a client certificate. */
        public Builder tls(Certificates.Issued certificate) {
            tls = certificate;
            return this;
        }

        /** The servers know each other by {@code ::1}, and tell clients so. They still listen at 127.0.0.1 too. */
        public Builder overIpv6() {
            announced = "::1";
            return this;
        }

        /** Each setting is a line of its config file. */
        public RedisServers standalone(String... settings) {
            return setUp(redis -> redis.add(redis.servers, List.of(settings)));
        }

        /** Three masters, each with this many replicas. */
        public RedisServers cluster(int replicas, String... settings) {
            return setUp(redis -> redis.startCluster(replicas, List.of(settings)));
        }

        /** A master, two replicas and three sentinels. */
        public RedisServers withSentinels() {
            return setUp(RedisServers::startSentinels);
        }

        private RedisServers setUp(Consumer<RedisServers> steps) {
            RedisServers redis = new RedisServers(this);
            try {
                steps.accept(redis);
                return redis;
            } catch (RuntimeException | AssertionError e) {
                redis.close();
                throw e;
            }
        }
    }

    private RedisServers(Builder builder) {
        redis = Programs.find(builder.product + "-server", builder.product + "-server");
        cli = Programs.find(builder.product + "-server", builder.product + "-cli");
        announced = builder.announced;
        tls = builder.tls;
        if (tls != null) {
            cliFlags.addAll(command("--tls", "--cacert", tls.ca(), "--cert", tls.cert(), "--key", tls.key()));
        }
    }

    public static Builder builder() {
        return new Builder();
    }

    public static RedisServers standalone(String... settings) {
        return builder().standalone(settings);
    }

    public static RedisServers cluster(int replicas) {
        return builder().cluster(replicas);
    }

    public static RedisServers withSentinels() {
        return builder().withSentinels();
    }

    private void startCluster(int replicas, List<String> settings) {
        for (int i = 0; i < 3 * (1 + replicas); i++) {
            add(
                    servers,
                    command(
                            "cluster-enabled yes",
                            "cluster-port " + Ports.free(),
                            "cluster-config-file nodes" + i,
                            "cluster-node-timeout 2000",
                            settings));
        }
        Programs.run(command(
                cli,
                cliFlags,
                "--cluster",
                "create",
                servers.stream().map(server -> announced + ":" + server.port()).toList(),
                "--cluster-replicas",
                replicas,
                "--cluster-yes"));
        servers.forEach(server -> server.await(
                "a whole cluster",
                () -> cli(server, "cluster", "info").contains("cluster_state:ok") && isInStep(server)));
    }

    private void startSentinels() {
        Server master = add(servers, List.of());
        for (int i = 0; i < 2; i++) {
            addReplica();
        }
        for (int i = 0; i < 3; i++) {
            add(
                    sentinels,
                    List.of(
                            "sentinel monitor " + MASTER + " " + announced + " " + master.port() + " 2",
                            "sentinel down-after-milliseconds " + MASTER + " 1500",
                            "sentinel failover-timeout " + MASTER + " 3000"));
        }
        sentinels.forEach(sentinel -> sentinel.await(
                "its fellows", () -> cli(sentinel, "info", "sentinel").contains("slaves=2,sentinels=3")));
    }

    /** A replica of the first server, once it is in step. */
    public Server addReplica() {
        Server replica = add(
                servers,
                List.of("replicaof " + announced + " " + servers.getFirst().port()));
        replica.await("replication", () -> isInStep(replica));
        return replica;
    }

    private Server add(List<Server> group, List<String> settings) {
        int port = Ports.free();
        List<String> lines = command(
                tls == null
                        ? List.of("port " + port)
                        : List.of(
                                "port 0",
                                "tls-port " + port,
                                "tls-cluster yes",
                                "tls-replication yes",
                                "tls-cert-file " + tls.cert(),
                                "tls-key-file " + tls.key(),
                                "tls-ca-cert-file " + tls.ca()),
                announced.equals("::1") ? "bind ::1 127.0.0.1" : "bind 127.0.0.1",
                "save \"\"",
                "dir " + scratch.path(""),
                "dbfilename " + port + ".rdb",
                "repl-diskless-sync-delay 0",
                settings);
        Path config = scratch.write(port + ".conf", String.join("\n", lines) + "\n");
        List<String> mode = settings.toString().contains("sentinel monitor") ? List.of("--sentinel") : List.of();
        Server server = new Server(port, () -> command(redis, config, mode));
        group.add(server);
        start(server);
        return server;
    }

    public void start(Server server) {
        server.launch();
        server.await("an open port", server::accepts);
    }

    /** True for a master too. */
    public boolean isInStep(Server server) {
        return !cli(server, "info", "replication").contains("master_link_status:down");
    }

    public List<Server> servers() {
        return List.copyOf(servers);
    }

    public List<Server> sentinels() {
        return List.copyOf(sentinels);
    }

    public String cli(Server server, Object... args) {
        return Programs.run(command(cli, cliFlags, "-p", server.port(), command(args)));
    }

    @Override
    public void close() {
        sentinels.forEach(Server::kill);
        servers.forEach(Server::kill);
        scratch.close();
    }
}
