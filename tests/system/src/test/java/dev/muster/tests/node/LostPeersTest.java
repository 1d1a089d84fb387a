package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.Target;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import dev.muster.node.runtime.StreamOptions;
import dev.muster.tests.servers.Child;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Readers in a real process, which stall, and then die or freeze. */
class LostPeersTest extends NodeFixture {
    @Test
    void stalledReadersFitASmallHeapAndTheirDeathReleasesEverything() throws Exception {
        stallAndLose("KILL");
    }

    @Test
    @Tag("long")
    void soDoesTheirFreezing() throws Exception {
        stallAndLose("STOP");
    }

    private void stallAndLose(String signal) throws Exception {
        Node node = closing(loopback()
                .streams(StreamOptions.defaults().withHeartbeat(Duration.ofSeconds(2)))
                .start());
        String item = "x".repeat(10_000);
        AtomicLong sent = new AtomicLong();
        node.handleStream(
                WORK,
                (request, replies) -> IntStream.range(0, 1_000_000).forEach(i -> {
                    replies.send(item);
                    sent.incrementAndGet();
                }));
        List<String> command =
                new ArrayList<>(Child.java(StalledReader.class, node.peerInfo().toJson()));
        command.add(command.indexOf(StalledReader.class.getName()), "-Xmx64m");
        Child child = closing(Child.start(command, Map.of()));
        Target readers = node.peer(PeerInfo.fromJson(child.awaitLine("peer ").substring("peer ".length())));

        // Each of 20 streams stops at the first item past 1 MiB.
        await().during(Duration.ofMillis(300)).until(() -> sent.get() == 20 * 105);
        assertThat(readers.call(Operation.text("read"), "")).isEqualTo("20000");

        child.signal(signal);
        await().atMost(Duration.ofMinutes(1)).until(() -> node.streams().count() == 0);
        assertThat(node.shutdown(ShutdownPolicy.timeout(Duration.ofSeconds(2))).cutStreams())
                .isZero();
    }
}
