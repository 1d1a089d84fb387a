package dev.muster.tests.servers;

import static dev.muster.tests.servers.Programs.command;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Real etcd members on loopback. They talk to each other through proxies, so that one can be cut off. */
public final class EtcdCluster implements AutoCloseable {
    private final String etcd = Programs.find("etcd", "etcd");
    private final String etcdctl = Programs.find("etcd", "etcdctl");
    private final Scratch scratch = new Scratch();
    private final List<Server> members = new ArrayList<>();
    private final List<FaultProxy> peerProxies = new ArrayList<>();
    private final List<String> ctlFlags = new ArrayList<>();
    private final String scheme;

    private EtcdCluster(int size, Certificates.@Nullable Issued tls, List<String> flags) {
        scheme = tls == null ? "http://" : "https://";
        List<String> tlsFlags = tls == null
                ? List.of()
                : command(
                        "--cert-file",
                        tls.cert(),
                        "--key-file",
                        tls.key(),
                        "--trusted-ca-file",
                        tls.ca(),
                        "--client-cert-auth");
        if (tls != null) {
            ctlFlags.addAll(command("--cacert", tls.ca(), "--cert", tls.cert(), "--key", tls.key()));
        }
        for (int i = 0; i < size; i++) {
            int index = i;
            int port = Ports.free();
            int peerPort = Ports.free();
            String url = scheme + "127.0.0.1:" + port;
            peerProxies.add(new FaultProxy(peerPort));
            members.add(new Server(
                    port,
                    () -> command(
                            etcd,
                            identity(index),
                            tlsFlags,
                            flags,
                            "--listen-client-urls",
                            url,
                            "--advertise-client-urls",
                            url,
                            "--listen-peer-urls",
                            "http://127.0.0.1:" + peerPort)));
        }
    }

    public static EtcdCluster start(int size, String... flags) {
        return new EtcdCluster(size, null, List.of(flags)).started();
    }

    /** One member that speaks TLS and wants a client certificate. */
    public static EtcdCluster startWithTls(Certificates.Issued certificate) {
        return new EtcdCluster(1, certificate, List.of()).started();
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
        String all = IntStream.range(0, members.size())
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
        for (Server member : members) {
            member.await("an open port", member::accepts);
            member.await(
                    "a healthy etcd",
                    () -> Programs.attempt(ctlCommand(member, "--command-timeout=1s", "get", "health"))
                            .isPresent());
        }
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
                .filter(member ->
                        Programs.run(ctlCommand(member, "endpoint", "status")).matches("(?s)([^,]*,){4} true,.*"))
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
        return command(
                "env", "ETCDCTL_API=3", etcdctl, "--endpoints", scheme + member.address(), ctlFlags, List.of(args));
    }

    /** The keys and values that one member has, whether or not it is in touch with the rest. */
    public String keysKnownTo(Server member) {
        return Programs.run(ctlCommand(member, "get", "--prefix", "", "--consistency=s"));
    }

    public String version() {
        return Programs.run(command(etcd, "--version")).replaceFirst("(?s)\\D*([0-9.]+).*", "$1");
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
            Programs.run(command(
                    "env", "ETCDCTL_API=3", etcdctl, "snapshot", "restore", scratch.path("snapshot"), identity(i)));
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
        peerProxies.forEach(FaultProxy::close);
        scratch.close();
    }
}
