package dev.muster.tests.torture;

import dev.muster.tests.servers.FaultProxy;
import dev.muster.tests.torture.history.Store;
import dev.muster.tests.torture.load.HubAddress;
import dev.muster.tests.torture.member.CallerProgram;
import dev.muster.tests.torture.member.ProviderProgram;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The hubs, three providers and two callers, with a proxy on every way between them. Each client finds the hubs at a loopback
 * address of its own, so that it can be cut off alone. One thread uses it.
 */
final class Fleet implements AutoCloseable {
    static final int PROVIDERS = 3;
    static final int CALLERS = 2;

    private static final String CLERKS_ALIAS = "127.0.0.2";

    final Hubs hubs;
    final List<Member> providers = new ArrayList<>();
    final List<Member> callers = new ArrayList<>();
    final Links clerks;

    private final Processes processes;
    private boolean working;

    Fleet(Store store, Processes processes) {
        this.processes = processes;
        hubs = switch (store) {
            case ETCD -> new EtcdHubs(processes);
            case DISK -> new LoneHub(processes);
            case CLUSTER -> new ClusterHubs(processes);
        };
        clerks = linksAt(CLERKS_ALIAS);
        for (int i = 0; i < PROVIDERS; i++) {
            providers.add(client("provider" + i, ProviderProgram.class, "127.0.1." + (i + 1)));
        }
        for (int i = 0; i < CALLERS; i++) {
            callers.add(client("caller" + i, CallerProgram.class, "127.0.2." + (i + 1)));
        }
    }

    private Member client(String name, Class<?> program, String alias) {
        String uri = hubs.addresses().stream()
                .map(hub -> alias + ":" + hub.publicPort())
                .collect(Collectors.joining(",", "hub://", ""));
        return processes.client(name, linksAt(alias), program, uri);
    }

    private Links linksAt(String alias) {
        InetAddress address = new InetSocketAddress(alias, 0).getAddress();
        return new Links(hubs.addresses().stream()
                .flatMap(hub -> Stream.of(hub.publicPort(), hub.controlPort()))
                .map(port -> new FaultProxy(address, port, port))
                .toList());
    }

    List<HubAddress> addressesForClerks() {
        return hubs.addresses().stream().map(hub -> hub.at(CLERKS_ALIAS)).toList();
    }

    /** When the hub that began to serve last did so. */
    OptionalLong activeSince() {
        return hubs.members().stream()
                .flatMapToLong(hub -> hub.servingSince().stream())
                .max();
    }

    List<Member> members() {
        return Stream.of(hubs.members(), providers, callers)
                .flatMap(List::stream)
                .toList();
    }

    void supervise() throws IOException, InterruptedException {
        hubs.supervise();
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
        try (hubs;
                clerks) {
            for (Member member : members().reversed()) {
                member.end();
            }
        }
    }
}
