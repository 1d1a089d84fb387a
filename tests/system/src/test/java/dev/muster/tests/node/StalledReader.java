package dev.muster.tests.node;

import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.StreamReader;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Opens streams and reads none until told to, in a heap that could not hold what their producers have to send. */
public final class StalledReader {
    private StalledReader() {}

    public static void main(String[] args) throws IOException {
        Node node = NodeFixture.loopback().start();
        Target provider = node.peer(PeerInfo.fromJson(args[0]));
        List<StreamReader<String>> streams = Stream.generate(() -> provider.stream(NodeFixture.WORK, ""))
                .limit(20)
                .toList();
        node.handle(
                Operation.text("read"),
                request -> String.valueOf(streams.stream()
                        .mapToLong(stream -> StreamSupport.stream(stream.spliterator(), false)
                                .limit(1000)
                                .count())
                        .sum()));
        System.out.println("peer " + node.peerInfo().toJson());
        System.in.read();
    }
}
