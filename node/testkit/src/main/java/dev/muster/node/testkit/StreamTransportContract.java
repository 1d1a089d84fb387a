package dev.muster.node.testkit;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.node.Anchor;
import dev.muster.node.Codec;
import dev.muster.node.StreamException;
import dev.muster.node.StreamSender;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.ShutdownPolicy;
import dev.muster.node.runtime.ShutdownReport;
import dev.muster.node.runtime.StreamOptions;
import dev.muster.node.spi.StreamTransport;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The tests that every {@link StreamTransport} passes. Extend it in a JUnit test. */
public abstract class StreamTransportContract {
    private static final Codec<String> TEXT = Codec.text();

    private final List<Node> nodes = new ArrayList<>();

    protected StreamTransportContract() {}

    /** A new transport that listens on this machine only. */
    protected abstract StreamTransport create() throws Exception;

    private Node node() throws Exception {
        Node node = Node.builder()
                .tcp("127.0.0.1", 0)
                .streams(StreamOptions.defaults().withoutMux())
                .streamTransport(create())
                .start();
        nodes.forEach(earlier -> node.peer(earlier.peerInfo()));
        nodes.add(node);
        return node;
    }

    @AfterEach
    final void closeNodes() {
        nodes.forEach(Node::close);
    }

    @Test
    final void itemsOfEverySizeArriveInOrderThoughTheProducersNodeLeavesAtOnce() throws Exception {
        Anchor<String> anchor = node().streams().anchor(TEXT);
        Node producer = node();
        List<String> items = IntStream.concat(IntStream.of(0, 65_536, (16 << 20) - 1024), IntStream.range(0, 5000))
                .mapToObj("x"::repeat)
                .toList();
        Future<ShutdownReport> sending = FleetCases.async(() -> {
            StreamSender<String> sender = producer.streams().attach(anchor.handle(), TEXT);
            items.forEach(sender::send);
            sender.finish();
            return producer.shutdown(ShutdownPolicy.standard());
        });
        List<String> read = new ArrayList<>();
        anchor.forEach(read::add);
        assertThat(read.equals(items)).isTrue();
        assertThat(sending.get().cutStreams()).isZero();
    }

    @Test
    final void aStalledReaderStopsItsProducerAndItsCloseReleasesThat() throws Exception {
        Anchor<String> anchor = node().streams().anchor(TEXT);
        Node producer = node();
        StreamSender<String> sender = producer.streams().attach(anchor.handle(), TEXT);
        AtomicInteger sent = new AtomicInteger();
        Future<Boolean> flood = FleetCases.async(() -> {
            for (String item = "x".repeat(1 << 20); sent.get() < 64; sent.incrementAndGet()) {
                sender.send(item);
            }
            return true;
        });
        await().during(Duration.ofSeconds(1)).until(() -> sent.get() > 0 && !flood.isDone());
        anchor.close();
        assertThatThrownBy(flood::get).hasCauseInstanceOf(StreamException.class);
        await().until(() -> producer.streams().count() == 0);
    }

    @Test
    final void aConnectionThatEndsEarlyIsADropAndOneForNoStreamIsClosed() throws Exception {
        Node reader = node();
        StreamTransport bare = create();
        bare.start((anchor, session, frames) -> frames.close());
        try {
            StreamTransport.Writer writer = bare.connect(
                    requireNonNull(reader.peerInfo().address().entries().get(bare.key())), -1, -1);
            await().untilAsserted(() ->
                    assertThatThrownBy(() -> writer.write(List.of(new byte[1]))).isInstanceOf(IOException.class));
            writer.close();
        } finally {
            bare.shutdown();
        }

        Anchor<String> anchor = reader.streams().anchor(TEXT);
        Node producer = node();
        producer.streams().attach(anchor.handle(), TEXT).send("only");
        assertThat(anchor.iterator().next()).isEqualTo("only");
        producer.shutdown(ShutdownPolicy.timeout(Duration.ZERO));
        assertThatThrownBy(anchor.iterator()::hasNext).hasMessageContaining("dropped");
    }
}
