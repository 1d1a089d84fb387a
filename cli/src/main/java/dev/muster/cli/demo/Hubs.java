package dev.muster.cli.demo;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.hub.client.HubClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** The demo's cluster of three hubs, each with a process and a folder of its own. */
final class Hubs {
    private static final List<String> NAMES = List.of("a", "b", "c");
    private static final Duration PATIENCE = Duration.ofSeconds(60);
    private static final Duration POLL_INTERVAL = Duration.ofMillis(50);

    private final Fleet fleet;
    private final Map<String, Ports> ports;
    private final Map<String, Member> running = new HashMap<>();

    private record Ports(int open, int control, int cluster) {}

    private Hubs(Fleet fleet, Map<String, Ports> ports) {
        this.fleet = fleet;
        this.ports = ports;
    }

    /** Returns once the cluster has formed. */
    static Hubs start(Fleet fleet) throws IOException, InterruptedException {
        Hubs hubs = new Hubs(fleet, freePorts());
        for (String name : NAMES) {
            hubs.launch(name);
        }
        for (Member hub : hubs.running.values()) {
            hub.nextLine();
        }
        return hubs;
    }

    /** Members must know each other's ports before they start, so none can pick its own. */
    private static Map<String, Ports> freePorts() throws IOException {
        List<ServerSocket> held = new ArrayList<>();
        try {
            Map<String, Ports> ports = new TreeMap<>();
            for (String name : NAMES) {
                ports.put(name, new Ports(holdPort(held), holdPort(held), holdPort(held)));
            }
            return ports;
        } finally {
            for (ServerSocket socket : held) {
                socket.close();
            }
        }
    }

    private static int holdPort(List<ServerSocket> held) throws IOException {
        held.add(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        return held.getLast().getLocalPort();
    }

    private Member launch(String name) throws IOException {
        Ports own = requireNonNull(ports.get(name));
        String members = ports.entrySet().stream()
                .map(member ->
                        member.getKey() + "=127.0.0.1:" + member.getValue().cluster())
                .collect(joining(","));
        Member hub = fleet.start(
                "hub",
                List.of(
                        "name=" + name,
                        "data=" + fleet.folder().resolve(name),
                        "cluster=" + members,
                        "public_port=" + own.open(),
                        "control_port=" + own.control()));
        running.put(name, hub);
        return hub;
    }

    String uri() {
        return ports.values().stream().map(hub -> "127.0.0.1:" + hub.open()).collect(joining(",", "hub://", ""));
    }

    /** Sends SIGKILL. */
    void kill(String name) {
        Member hub = requireNonNull(running.remove(name));
        hub.kill();
        hub.awaitDeath();
    }

    /** Starts a killed hub on its folder, and returns once it serves. */
    void restart(String name) throws IOException, InterruptedException {
        launch(name).nextLine();
    }

    /** Waits until the cluster names a running hub as its leader. */
    String awaitLeader(HubClient client) throws IOException, InterruptedException {
        Deadline deadline = Deadline.after(PATIENCE);
        RegistryException lastFailure = null;
        while (!deadline.hasPassed()) {
            try {
                Optional<String> leader = client.cluster().leader().filter(running::containsKey);
                if (leader.isPresent()) {
                    return leader.get();
                }
            } catch (RegistryException e) {
                lastFailure = e;
            }
            Thread.sleep(POLL_INTERVAL);
        }
        throw new IOException("the demo's hubs elected no leader", lastFailure);
    }
}
