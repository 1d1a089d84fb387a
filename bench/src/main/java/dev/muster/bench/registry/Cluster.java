package dev.muster.bench.registry;

import dev.muster.tests.servers.Ports;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Servers on disk that elect a leader, and talk to each other directly on loopback. */
record Cluster<M extends Member>(List<M> members) implements AutoCloseable {
    interface Launcher<M> {
        /** Starts a member without waiting for it. The ports are those on which the members talk to each other. */
        M launch(int member, List<Integer> peerPorts) throws IOException;
    }

    static <M extends Member> Cluster<M> start(int size, Launcher<M> launcher) throws IOException {
        List<Integer> peerPorts = Stream.generate(Ports::free).limit(size).toList();
        List<M> members = new ArrayList<>();
        for (int i = 0; i < size; i++) {
            members.add(launcher.launch(i, peerPorts));
        }
        for (M member : members) {
            member.awaitReady();
        }
        return new Cluster<>(List.copyOf(members));
    }

    M leader() throws IOException {
        for (M member : members) {
            if (member.leads()) {
                return member;
            }
        }
        throw new IOException("the cluster has no leader");
    }

    List<M> without(Member left) {
        return members.stream().filter(member -> !member.equals(left)).toList();
    }

    @Override
    public void close() {
        members.forEach(Member::close);
    }
}
