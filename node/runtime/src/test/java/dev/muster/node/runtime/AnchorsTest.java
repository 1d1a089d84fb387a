package dev.muster.node.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.MalformedException;
import dev.muster.node.Anchor;
import dev.muster.node.Arrival;
import dev.muster.node.Codec;
import dev.muster.node.StreamException;
import dev.muster.node.StreamSender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

/** What holds on either data path. */
@ParameterizedClass(name = "{0}")
@ValueSource(strings = {"mux", "tcp-stream"})
class AnchorsTest extends StreamFixture {
    private final boolean mux;
    private final AtomicLong readerNanos = new AtomicLong();
    private final AtomicLong producerNanos = new AtomicLong();
    private final Node reader;
    private final Node producer;

    AnchorsTest(String path) {
        mux = path.equals("mux");
        reader = node(readerNanos);
        producer = node(producerNanos);
        producer.peer(reader.peerInfo());
    }

    private Node node(AtomicLong nanos) {
        Node.Builder builder = loopback().clock(nanos::get);
        return start(
                mux
                        ? builder
                        : builder.streams(StreamOptions.defaults().withoutMux())
                                .streamTransport(TcpTransport.builder()
                                        .bind("127.0.0.1", 0)
                                        .buildForStreams()));
    }

    private StreamSender<String> attach(Anchor<String> anchor) {
        return producer.streams().attach(anchor.handle(), TEXT);
    }

    @AfterEach
    void cutWhatIsOpen() throws InterruptedException {
        reader.shutdown(ShutdownPolicy.standard().awaitingStreams(false));
    }

    @Test
    void itemsOfEverySizeArriveInOrderAndTheEndReleasesEverything() throws Exception {
        Anchor<String> anchor = reader.streams().anchor(TEXT);
        List<String> items = new ArrayList<>(numbers(0, 20_000));
        IntStream.of(0, 255, 256, 65_535, 65_536, 3 << 20, (16 << 20) - 1024)
                .forEach(size -> items.add("x".repeat(size)));
        Future<List<String>> read = async(() -> all(anchor));
        try (StreamSender<String> sender = attach(anchor)) {
            items.forEach(sender::send);
            assertThatThrownBy(() -> sender.send("x".repeat(16 << 20))).isInstanceOf(MalformedException.class);
            sender.finish();
            assertThat(sender.awaitSent(LONG)).isTrue();
            assertThatThrownBy(() -> sender.send("late")).isInstanceOf(IllegalStateException.class);
        }
        assertThat(read.get().equals(items)).isTrue();
        assertThat(anchor.poll(Duration.ZERO).orElseThrow().kind()).isEqualTo(Arrival.Kind.FINISHED);
        awaitNoStreams(reader, producer);
    }

    @Test
    void aDetachedAnchorTakesTheNextProducerButNeverTwo() {
        Anchor<String> anchor = reader.streams().anchor(TEXT);
        for (int turn = 0; turn < 5; turn++) {
            StreamSender<String> sender = attach(anchor);
            numbers(100 * turn, 100 * turn + 100).forEach(sender::send);
            sender.detach();
        }
        StreamSender<String> last = attach(anchor);
        if (mux) {
            assertThat(failure(StreamException.Reason.REFUSED, () -> attach(anchor)))
                    .hasMessageContaining("already attached");
        }
        last.finish();
        assertThat(all(anchor)).isEqualTo(numbers(0, 500));
        failure(StreamException.Reason.REFUSED, () -> attach(anchor));
    }

    @Test
    void anErrorComesInItsPlaceAndAnUnfinishedStreamThrows() {
        Anchor<String> anchor = reader.streams().anchor(TEXT);
        try (StreamSender<String> sender = attach(anchor)) {
            sender.send("before");
            sender.sendError("a bad row");
            sender.send("after");
        }
        Iterator<String> items = anchor.iterator();
        assertThat(items.next()).isEqualTo("before");
        assertThat(failure(StreamException.Reason.FAILED, items::next)).hasMessageEndingWith("a bad row");
        assertThat(items.next()).isEqualTo("after");
        failure(StreamException.Reason.DROPPED, items::hasNext);
        failure(StreamException.Reason.DROPPED, items::hasNext);
    }

    @Test
    void aStopLetsTheProducerFinishEvenIfItCameFirst() throws Exception {
        Anchor<String> anchor = reader.streams().anchor(TEXT);
        anchor.stop();
        StreamSender<String> sender = attach(anchor);
        sender.whenStopRequested().get();
        sender.send("last");
        sender.finish();
        assertThat(all(anchor)).containsExactly("last");
    }

    @Test
    void aStalledReaderHoldsOnlyItsOwnProducerAndItsCloseReleasesThat() throws Exception {
        Anchor<String> stalled = reader.streams().anchor(TEXT);
        AtomicInteger sent = new AtomicInteger();
        Future<?> flood = flood(attach(stalled), "x".repeat(50_000), sent);
        awaitStall(sent);
        // A connection of its own adds the kernel's buffers to the window.
        assertThat(sent).hasValueBetween(20, mux ? 22 : 400);

        Anchor<String> other = reader.streams().anchor(TEXT);
        Future<List<String>> read = async(() -> all(other));
        StreamSender<String> sender = attach(other);
        numbers(0, 10_000).forEach(sender::send);
        sender.finish();
        assertThat(read.get()).hasSize(10_000);

        stalled.close();
        assertThatThrownBy(flood::get).hasCauseInstanceOf(StreamException.class);
        failure(StreamException.Reason.CANCELLED, () -> all(stalled));
        awaitNoStreams(reader, producer);
    }

    @Test
    void aSendThatFindsNoRoomTimesOutAndQueuesNothing() throws Exception {
        Anchor<String> anchor = reader.streams().anchor(TEXT);
        StreamSender<String> sender = attach(anchor);
        AtomicInteger sent = new AtomicInteger();
        Future<?> flood = flood(sender, "x".repeat(50_000), sent);
        awaitStall(sent);
        producerNanos.addAndGet(Duration.ofMinutes(6).toNanos());
        assertThatThrownBy(flood::get).hasMessageContaining("no room within 300s");
        sender.finish();
        assertThat(all(anchor)).hasSize(sent.get());
    }

    @Test
    void aSharedAnchorKeepsEachProducersOrderAndOutlivesALostOne() throws Exception {
        Anchor<String> anchor = reader.streams().sharedAnchor(TEXT, 4);
        attach(anchor).close();
        for (int i = 0; i < 3; i++) {
            StreamSender<String> sender = attach(anchor);
            var unused = async(() -> {
                numbers(0, 5000).forEach(sender::send);
                sender.finish();
                return null;
            });
        }
        failure(StreamException.Reason.REFUSED, () -> attach(anchor));
        Map<Long, List<String>> seen = new TreeMap<>();
        for (Arrival<String> next = anchor.poll(LONG).orElseThrow();
                next.kind() != Arrival.Kind.FINISHED;
                next = anchor.poll(LONG).orElseThrow()) {
            seen.computeIfAbsent(next.producer(), id -> new ArrayList<>())
                    .add(
                            next.kind() == Arrival.Kind.ITEM
                                    ? next.item()
                                    : next.kind().name());
        }
        List<String> whole =
                Stream.concat(numbers(0, 5000).stream(), Stream.of("DETACHED")).toList();
        assertThat(seen).isEqualTo(Map.of(1L, List.of("DROPPED"), 2L, whole, 3L, whole, 4L, whole));
    }

    @Test
    void anUnreadableItemEndsItsProducersStreamAlone() throws Exception {
        Codec<Integer> integers = Codec.json(Integer.class);
        Anchor<Integer> single = reader.streams().anchor(integers);
        Anchor<Integer> shared = reader.streams().sharedAnchor(integers);
        for (Anchor<Integer> anchor : List.of(single, shared)) {
            StreamSender<String> sender = producer.streams().attach(anchor.handle(), TEXT);
            List.of("1", "two", "3").forEach(sender::send);
            assertThat(anchor.iterator().next()).isOne();
            assertThatThrownBy(anchor.iterator()::next).hasMessageContaining("unreadable");
            sender.whenStopRequested().get();
        }
        StreamSender<Integer> sound = producer.streams().attach(shared.handle(), integers);
        shared.stop();
        sound.whenStopRequested().get();
        sound.send(4);
        sound.finish();
        assertThat(all(shared)).containsExactly(4);
    }

    @Test
    void aSilentProducerIsDroppedButNotOneThatBeatsOrIsHeldBack() {
        Anchor<String> idle = reader.streams().anchor(TEXT);
        StreamSender<String> quiet = attach(idle);
        Anchor<String> stalled = reader.streams().anchor(TEXT);
        AtomicInteger sent = new AtomicInteger();
        var unused = flood(attach(stalled), mux ? "x" : "x".repeat(50_000), sent);
        awaitStall(sent);

        for (int interval = 0; interval < 5; interval++) {
            Stream.of(producerNanos, readerNanos).forEach(nanos -> nanos.addAndGet(SECONDS.toNanos(5)));
            assertThat(idle.poll(Duration.ZERO)).isEmpty();
            await().during(Duration.ofMillis(220)).until(() -> reader.streams().count() == 2);
        }
        await().pollInterval(Duration.ofMillis(110)).until(() -> {
            readerNanos.addAndGet(SECONDS.toNanos(5));
            return quiet.isStopRequested();
        });
        assertThat(failure(StreamException.Reason.DROPPED, () -> all(idle))).hasMessageContaining("nothing came");
        assertThat(reader.streams().count()).isOne();
    }
}
