package dev.muster.tests.servers;

import static dev.muster.tests.servers.Programs.command;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Real etcd members on loopback. They talk to each other through proxies, so that one can be cut off. */
public final class EtcdCluster implements AutoCloseable {
    private final EtcdPrograms programs;
    private final Scratch scratch = new Scratch();
    private final List<Server> members = new ArrayList<>();
    private final List<Server> others = new ArrayList<>();
    private final List<FaultProxy> peerProxies = new ArrayList<>();
    private final List<String> flags = new ArrayList<>();
    private final List<String> ctlFlags = new ArrayList<>();
    private final String scheme;

    private EtcdCluster(EtcdPrograms programs, int size, Certificates.@Nullable Issued tls, String... flags) {
        this.programs = programs;
        this.flags.addAll(List.of(flags));
        scheme = tls == null ? "http://" : "https://";
        if (tls != null) {
            this.flags.addAll(command(
                    "--cert-file",
                    tls.cert(),
                    "--key-file",
                    tls.key(),
                    "--trusted-ca-file",
                    tls.ca(),
                    "--client-cert-auth"));
            ctlFlags.addAll(command("--cacert", tls.ca(), "--cert", tls.cert(), "--key", tls.key()));
        }
        for (int i = 0; i < size; i++) {
            members.add(newMember());
        }
    }

    private Server newMember(String... ownFlags) {
        int index = peerProxies.size();
        int port = Ports.free();
        int peerPort = Ports.free();
        String url = scheme + "127.0.0.1:" + port;
        peerProxies.add(new FaultProxy(peerPort));
        return new Server(
                port,
                () -> command(
                        programs.etcd(),
                        identity(index),
                        flags,
                        List.of(ownFlags),
                        "--listen-client-urls",
                        url,
                        "--advertise-client-urls",
                        url,
                        "--listen-peer-urls",
                        "http://127.0.0.1:" + peerPort));
    }

    public static EtcdCluster start(int size, String... flags) {
        return new EtcdCluster(EtcdPrograms.current(), size, null, flags).started();
    }

    /** One member of the oldest release that is supported. */
    public static EtcdCluster startOldest(String... flags) {
        return new EtcdCluster(EtcdPrograms.oldest(), 1, null, flags).started();
    }

    /** One member that speaks TLS and wants a client certificate. */
    public static EtcdCluster startWithTls(Certificates.Issued certificate) {
        return new EtcdCluster(EtcdPrograms.current(), 1, certificate).started();
    }

    /** The flag for logins by JSON Web Tokens, whose key is written to {@code folder}. */
    public static String jwt(Path folder, String ttl) throws IOException {
        Path key =
                Files.writeString(folder.resolve("jwt-key"), UUID.randomUUID().toString());
        return "--auth-token=jwt,sign-method=HS256,ttl=" + ttl + ",priv-key=" + key;
    }

    /** Adds a member that has no vote, and is not among the {@link #members}. */
    public Server addLearner() {
        int index = peerProxies.size();
        Server learner = newMember("--initial-cluster-state=existing");
        ctl("member", "add", "m" + index, "--learner", "--peer-urls", peerUrl(index));
        return launch(learner, "get", "health", "--consistency=s");
    }

    /** Starts {@code etcd grpc-proxy} in front of the members. */
    public Server addGrpcProxy() {
        int port = Ports.free();
        // It dials the address that it advertises, and exits if nothing answers there.
        return addProxy(
                "grpc-proxy", port, "--data-dir", scratch.path("proxy"), "--advertise-client-url=127.0.0.1:" + port);
    }

    /** Starts {@code etcd gateway} in front of the members. */
    public Server addGateway() {
        return addProxy("gateway", Ports.free());
    }

    private Server addProxy(String kind, int port, Object... flags) {
        List<String> command = command(
                programs.etcd(),
                kind,
                "start",
                "--endpoints",
                hosts(),
                "--listen-addr=127.0.0.1:" + port,
                List.of(flags));
        return launch(new Server(port, () -> command), "get", "health");
    }

    private Server launch(Server server, Object... probe) {
        others.add(server);
        server.launch();
        awaitAnswer(server, probe);
        return server;
    }

    private void awaitAnswer(Server server, Object... probe) {
        server.await("an open port", server::accepts);
        server.await(
                "a healthy etcd",
                () -> Programs.attempt(ctlCommand(server, "--command-timeout=1s", List.of(probe)))
                        .isPresent());
    }

    private EtcdCluster started() {
        try {
            startAll();
            return this;
        } catch (RuntimeException | AssertionError e) {
            close();
            throw e;
        }
    }

    private String peerUrl(int member) {
        return "http://127.0.0.1:" + peerProxies.get(member).port();
    }

    private List<String> identity(int member) {
        String all = IntStream.range(0, peerProxies.size())
                .mapToObj(i -> "m" + i + "=" + peerUrl(i))
                .collect(Collectors.joining(","));
        return command(
                "--name",
                "m" + member,
                "--data-dir",
                scratch.path("m" + member),
                "--initial-advertise-peer-urls",
                peerUrl(member),
                "--initial-cluster",
                all);
    }

    /** Starts the members that are down, and waits until each answers. */
    public void startAll() {
        members.forEach(Server::launch);
        members.forEach(member -> awaitAnswer(member, "get", "health"));
    }

    public void killAll() {
        members.forEach(Server::kill);
    }

    public List<Server> members() {
        return List.copyOf(members);
    }

    /** The members' addresses, as a URI lists them. */
    public String hosts() {
        return members.stream().map(Server::address).collect(Collectors.joining(","));
    }

    public Server leader() {
        return members.stream()
                .filter(Server::isRunning)
                .filter(member -> Programs.run(ctlCommand(member, "endpoint", "status", "-w", "json"))
                        .matches("(?s).*\"member_id\":([0-9]+),.*\"leader\":\\1,.*"))
                .findFirst()
                .orElseThrow();
    }

    /** Cuts a member off from the others, though not from its clients. */
    public void isolate(Server member) {
        int index = members.indexOf(member);
        peerProxies.forEach(proxy -> proxy.refuseOpeningWith("Peerurls: " + peerUrl(index)));
        peerProxies.get(index).refuse(true);
    }

    public void heal() {
        peerProxies.forEach(proxy -> {
            proxy.refuseOpeningWith(null);
            proxy.refuse(false);
        });
    }

    /** Runs etcdctl against the first running member. */
    public String ctl(Object... args) {
        return Programs.run(ctlCommand(
                members.stream().filter(Server::isRunning).findFirst().orElseThrow(), args));
    }

    private List<String> ctlCommand(Server member, Object... args) {
        return command(programs.etcdctl(), "--endpoints", scheme + member.address(), ctlFlags, command(args));
    }

    /** The keys and values that one member has, whether or not it is in touch with the rest. */
    public String keysKnownTo(Server member) {
        return Programs.run(ctlCommand(member, "get", "--prefix", "", "--consistency=s"));
    }

    public String version() {
        return programs.version();
    }

    public long revision() {
        return Long.parseLong(ctl("get", "none", "-w", "json").replaceFirst("(?s).*\"revision\":([0-9]+).*", "$1"));
    }

    /** Drops all history before the current revision. */
    public void compact() {
        ctl("compact", "--physical", revision());
    }

    /** Turns authentication on, with a user who may read and write under {@code prefix} alone. */
    public void requireLogin(String user, String password, String prefix) {
        ctl("user", "add", "root:root");
        ctl("role", "add", user);
        ctl("role", "grant-permission", user, "--prefix", "readwrite", prefix);
        ctl("user", "add", user + ":" + password);
        ctl("user", "grant-role", user, user);
        ctl("auth", "enable");
        ctlFlags.add("--user=root:root");
    }

    /** This also ends the user's logins. */
    public void changePassword(String user, String password) {
        Programs.run(command(
                "sh",
                "-c",
                "echo \"$0\" | \"$@\"",
                password,
                ctlCommand(members.getFirst(), "user", "passwd", user, "--interactive=false")));
    }

    public void snapshot() {
        ctl("snapshot", "save", scratch.path("snapshot"));
    }

    /** Kills every member, and starts them again from the last {@link #snapshot}, at its revision. */
    public void restoreSnapshot() {
        eraseAll();
        for (int i = 0; i < members.size(); i++) {
            Programs.run(command(programs.restorer(), "snapshot", "restore", scratch.path("snapshot"), identity(i)));
        }
        startAll();
    }

    /** Kills every member and deletes its data. */
    public void eraseAll() {
        killAll();
        IntStream.range(0, members.size()).forEach(i -> scratch.delete("m" + i));
    }

    @Override
    public void close() {
        killAll();
        others.forEach(Server::kill);
        peerProxies.forEach(FaultProxy::close);
        scratch.close();
    }
}
