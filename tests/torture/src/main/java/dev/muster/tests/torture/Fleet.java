package dev.muster.tests.torture;

import dev.muster.tests.servers.Child;
import dev.muster.tests.servers.EtcdCluster;
import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.servers.Ports;
import dev.muster.tests.torture.history.History;
import dev.muster.tests.torture.load.HubAddress;
import dev.muster.tests.torture.member.CallerProgram;
import dev.muster.tests.torture.member.HubProgram;
import dev.muster.tests.torture.member.ProviderProgram;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Three etcd members, two hubs, three providers and two callers, with a proxy on every way between them. Each client finds
 * the hubs at a loopback address of its own, so that it can be cut off alone. One thread uses it.
 */
final class Fleet implements AutoCloseable {
    static final int ETCD_MEMBERS = 3;
    static final int PROVIDERS = 3;
    static final int CALLERS = 2;

    private static final int HUBS = 2;
    private static final String CLERKS_ALIAS = "127.0.0.2";

    final EtcdCluster etcd = EtcdCluster.start(ETCD_MEMBERS);
    final List<HubAddress> addresses = Stream.generate(() -> new HubAddress("127.0.0.1", Ports.free(), Ports.free()))
            .limit(HUBS)
            .toList();
    final List<Member> hubs = new ArrayList<>();
    final List<Member> providers = new ArrayList<>();
    final List<Member> callers = new ArrayList<>();
    final Links clerks = linksAt(CLERKS_ALIAS);

    private final String classPath;
    private final History history;
    private final Path logs;
    private boolean working;

    Fleet(String classPath, History history, Path logs) {
        this.classPath = classPath;
        this.history = history;
        this.logs = logs;
        addresses.forEach(address -> hubs.add(hub("hub" + hubs.size(), address)));
        for (int i = 0; i < PROVIDERS; i++) {
            providers.add(client("provider" + i, ProviderProgram.class, "127.0.1." + (i + 1)));
        }
        for (int i = 0; i < CALLERS; i++) {
            callers.add(client("caller" + i, CallerProgram.class, "127.0.2." + (i + 1)));
        }
    }

    private Member hub(String name, HubAddress address) {
        List<FaultProxy> proxies = etcd.members().stream()
                .map(member -> new FaultProxy(member.port()))
                .toList();
        String store = proxies.stream()
                .map(proxy -> "127.0.0.1:" + proxy.port())
                .collect(Collectors.joining(",", "etcd://", "/torture"));
        Member.Launcher launcher =
                (life, door, port) -> start(HubProgram.class, life, store, address.publicPort(), address.controlPort());
        return new Member(name, new Links(proxies), launcher, history, logs);
    }

    private Member client(String name, Class<?> program, String alias) {
        String uri = addresses.stream()
                .map(hub -> alias + ":" + hub.publicPort())
                .collect(Collectors.joining(",", "hub://", ""));
        return new Member(
                name, linksAt(alias), (life, door, port) -> start(program, life, uri, door, port), history, logs);
    }

    private Links linksAt(String alias) {
        InetAddress address = new InetSocketAddress(alias, 0).getAddress();
        return new Links(addresses.stream()
                .flatMap(hub -> Stream.of(hub.publicPort(), hub.controlPort()))
                .map(port -> new FaultProxy(address, port, port))
                .toList());
    }

    private Child start(Class<?> program, Object... args) {
        List<String> command = new ArrayList<>(Child.java(program, args));
        command.set(command.indexOf("-cp") + 1, classPath);
        // A member counts its threads through this package.
        command.add(1, "--add-exports=java.base/jdk.internal.vm=ALL-UNNAMED");
        return Child.start(command, Map.of());
    }

    List<HubAddress> addressesForClerks() {
        return addresses.stream().map(hub -> hub.at(CLERKS_ALIAS)).toList();
    }

    /** The hub that took the store last, and then the other. */
    List<Member> hubsActiveFirst() {
        return hubs.stream()
                .sorted(Comparator.comparingLong(Fleet::servingSince).reversed())
                .toList();
    }

    private static long servingSince(Member hub) {
        return hub.life()
                .map(life -> life.servingSince().orElse(Long.MIN_VALUE))
                .orElse(Long.MIN_VALUE);
    }

    /** When the hub that took the store last did so. */
    OptionalLong activeSince() {
        return hubsActiveFirst()
                .getFirst()
                .life()
                .map(Member.Life::servingSince)
                .orElse(OptionalLong.empty());
    }

    List<Member> members() {
        return Stream.of(hubs, providers, callers).flatMap(List::stream).toList();
    }

    void supervise() throws IOException, InterruptedException {
        for (Member member : members()) {
            member.supervise();
            if (member.life().isPresent()) {
                member.life().get().setWorking(working);
            }
        }
    }

    /** Has the providers and callers work or rest, those that start later too. */
    void setWorking(boolean working) throws IOException, InterruptedException {
        this.working = working;
        supervise();
    }

    /** Kills every process, which brings its events into the history. */
    @Override
    public void close() throws IOException, InterruptedException {
        try (etcd;
                clerks) {
            for (Member member : members().reversed()) {
                member.end();
            }
        }
    }
}
