package dev.muster.tests.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.muster.node.Anchor;
import dev.muster.node.Arrival;
import dev.muster.node.Codec;
import dev.muster.node.DataHandle;
import dev.muster.node.Event;
import dev.muster.node.EventException;
import dev.muster.node.EventHandle;
import dev.muster.node.Events;
import dev.muster.node.Operation;
import dev.muster.node.PeerInfo;
import dev.muster.node.Rendezvous;
import dev.muster.node.RendezvousException;
import dev.muster.node.StreamException;
import dev.muster.node.StreamHandle;
import dev.muster.node.StreamSender;
import dev.muster.node.StreamTicket;
import dev.muster.node.Target;
import dev.muster.node.WorkerAddress;
import dev.muster.node.runtime.Node;
import dev.muster.node.runtime.StreamOptions;
import dev.muster.tests.servers.Child;
import dev.muster.tests.support.Answer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Streams, events and staged payloads between Java and two published releases of the Rust crate. */
@Tag("long")
@ParameterizedClass(name = "{0} over {1}")
@CsvSource({"0.21.0,mux", "0.21.0,tcp-stream", "0.21.0,grpc-stream", "0.12.0,mux", "0.12.0,tcp-stream"})
class RustStreamsTest extends NodeFixture {
    private static final Codec<Token> TOKENS = Codec.positional(Token.class);
    private static final int LARGE = 600_000;
    private static final int MIB_64 = 64 << 20;
    private static Map<String, Path> programs;

    public record Token(int index, String text) {}

    private final String release;
    private final String path;
    private final boolean mux;
    private Child rust;
    private PeerInfo rustInfo;
    private Node java;
    private Target toRust;

    RustStreamsTest(String release, String path) {
        this.release = release;
        this.path = path;
        this.mux = path.equals("mux");
    }

    @BeforeAll
    @Timeout(value = 60, unit = TimeUnit.MINUTES)
    static void buildThePeers() throws InterruptedException {
        programs = Map.of(
                "0.21.0", RustPeers.build(".", "rust-peer"), "0.12.0", RustPeers.build("older", "older-rust-peer"));
    }

    @BeforeEach
    void startBoth() throws InterruptedException {
        rust = closing(
                Child.start(List.of(programs.get(release).toString(), "tcp"), mux ? Map.of() : Map.of("NO_MUX", path)));
        StreamOptions options = StreamOptions.defaults().withHeartbeat(Duration.ofSeconds(1));
        // The older release ends a stream whose producer is more than the window's bytes ahead.
        Node.Builder builder =
                loopback().streams(release.equals("0.12.0") ? options.withWindow(2048, 8 << 20) : options);
        // With no stream transport on this side, only the mux can carry a stream.
        java = closing((mux ? builder : builder.streamTransport(Loopback.forStreams(path))).start());
        rustInfo = PeerInfo.fromJson(rust.awaitLine("instance_id"));
        toRust = java.peer(rustInfo).withTimeout(Duration.ofMinutes(2));
        rust("meet", "peer", Answer.parse(java.peerInfo().toJson())).join();
    }

    private <T> CompletableFuture<T> rust(Class<T> answer, String task, Object... namesAndValues) {
        Map<Object, Object> request = new HashMap<>(Map.of("name", task));
        for (int i = 0; i < namesAndValues.length; i += 2) {
            request.put(namesAndValues[i], namesAndValues[i + 1]);
        }
        return toRust.callAsync(Operation.json("do", Object.class, answer), request);
    }

    private CompletableFuture<Object> rust(String task, Object... namesAndValues) {
        return rust(Object.class, task, namesAndValues);
    }

    private static List<Token> tokens(int count, int large) {
        return IntStream.range(0, count)
                .mapToObj(i -> new Token(i, i % 3 == 0 ? "x".repeat(large) : "é"))
                .toList();
    }

    private static <T> List<T> all(Iterable<T> items) {
        List<T> all = new ArrayList<>();
        items.forEach(all::add);
        return all;
    }

    private static byte[] pattern() {
        byte[] bytes = new byte[MIB_64];
        IntStream.range(0, bytes.length).forEach(i -> bytes[i] = (byte) (i % 251));
        return bytes;
    }

    /** Rust stages the batches of the large items, which the small ones then overtake. */
    @ParameterizedTest
    @CsvSource({"5000,0", "20," + LARGE})
    void oneProducerInEachDirection(int count, int large) {

        Anchor<Token> anchor = java.streams().anchor(TOKENS);
        CompletableFuture<?> sent = rust("send", "anchor", anchor.handle(), "count", count, "large", large);
        assertThat(all(anchor).equals(tokens(count, large))).isTrue();
        sent.join();

        StreamHandle theirs = rust(StreamHandle.class, "anchor").join();
        CompletableFuture<Object> read = rust("read", "anchor", theirs, "large", large);
        StreamSender<Token> sender = java.streams().attach(theirs, TOKENS);
        tokens(count, large).forEach(sender::send);
        sender.finish();
        assertThat(read.join()).isEqualTo(count + " items, finalized");
    }

    @Test
    void detachingErrorsAndDropsInEachDirection() {
        Anchor<Token> anchor = java.streams().anchor(TOKENS);
        rust("send", "anchor", anchor.handle(), "count", 1, "text", "detach").join();
        assertThat(Stream.generate(() -> anchor.poll(Duration.ofSeconds(30))
                                .orElseThrow()
                                .kind())
                        .limit(2))
                .containsExactly(Arrival.Kind.ITEM, Arrival.Kind.DETACHED);
        rust("send", "anchor", anchor.handle(), "text", "fail").join();
        assertThatThrownBy(() -> all(anchor)).hasMessage("the producer failed: failed on purpose");
        assertThatThrownBy(() -> all(anchor)).hasMessageContaining("dropped");

        StreamHandle theirs = rust(StreamHandle.class, "anchor").join();
        CompletableFuture<Object> read = rust("read", "anchor", theirs);
        StreamSender<Token> first = java.streams().attach(theirs, TOKENS);
        tokens(3, 0).forEach(first::send);
        first.detach();
        try (StreamSender<Token> second = java.streams().attach(theirs, TOKENS)) {
            second.sendError("no");
        }
        assertThat(read.join())
                .asString()
                .startsWith("3 items, detached; 0 items, sender error: no; 0 items, sender dropped");
    }

    @Test
    void manyProducersInEachDirection() {
        Anchor<Token> anchor = java.streams().sharedAnchor(TOKENS, 3);
        List<CompletableFuture<Object>> sending = Stream.generate(
                        () -> rust("send shared", "anchor", anchor.handle(), "count", 1000))
                .limit(3)
                .toList();
        Map<Long, List<Token>> seen = new HashMap<>();
        Stream.generate(() -> anchor.poll(Duration.ofSeconds(30)).orElseThrow())
                .takeWhile(arrival -> arrival.kind() != Arrival.Kind.FINISHED)
                .filter(arrival -> arrival.kind() != Arrival.Kind.DETACHED)
                .forEach(arrival -> seen.computeIfAbsent(arrival.producer(), id -> new ArrayList<>())
                        .add(arrival.item()));
        sending.forEach(CompletableFuture::join);
        assertThat(List.copyOf(seen.values())).isEqualTo(Collections.nCopies(3, tokens(1000, 0)));

        StreamHandle theirs = rust(StreamHandle.class, "shared anchor").join();
        CompletableFuture<Object> read = rust("read shared", "anchor", theirs, "count", 3);
        List<StreamSender<Token>> senders = Stream.generate(() -> java.streams().attach(theirs, TOKENS))
                .limit(3)
                .toList();
        tokens(1000, 0).forEach(token -> senders.forEach(sender -> sender.send(token)));
        senders.forEach(StreamSender::finish);
        assertThat(read.join()).isEqualTo(List.of(1000, 1000, 1000));
    }

    @Test
    void aCancelReachesTheProducerInEachDirection() {
        Anchor<Token> anchor = java.streams().anchor(TOKENS);
        CompletableFuture<?> cancelled = rust("send", "anchor", anchor.handle(), "count", 1, "text", "when cancelled");
        anchor.iterator().next();
        anchor.close();
        cancelled.join();

        for (String kind : List.of("anchor", "shared anchor")) {
            StreamHandle theirs = rust(StreamHandle.class, kind).join();
            StreamSender<Token> sender = java.streams().attach(theirs, TOKENS);
            rust("cancel", "anchor", theirs).join();
            sender.whenStopRequested().join();
            assertThatThrownBy(() -> sender.send(new Token(0, ""))).isInstanceOf(StreamException.class);
        }
    }

    @Test
    void heartbeatsKeepIdleStreamsOpenAndAKillEndsEveryWait() throws Exception {
        Anchor<Token> anchor = java.streams().anchor(TOKENS);
        var unused = rust("send", "anchor", anchor.handle(), "text", "when cancelled");
        StreamHandle theirs = rust(StreamHandle.class, "anchor", "count", 1000).join();
        CompletableFuture<Object> read = rust("read", "anchor", theirs);
        StreamSender<Token> sender = java.streams().attach(theirs, TOKENS);
        Future<Void> event =
                java.events().whenTriggered(rust(EventHandle.class, "new event").join());
        assertThat(anchor.poll(Duration.ofSeconds(6))).isEmpty();
        assertThat(List.of(read.isDone(), sender.isStopRequested(), event.isDone()))
                .containsOnly(false);

        rust.signal("KILL");
        assertThatThrownBy(() -> all(anchor)).hasMessageContaining("dropped");
        assertThatThrownBy(event::get).hasMessageContaining("was lost");
        await().until(() -> sender.isStopRequested() && java.streams().count() == 0);
    }

    @Test
    void ticketsRenewalsAndStopsInEachDirection() {
        if (!mux || release.equals("0.12.0")) {
            // Without the second mux there are no tickets, and an attach cannot take one over.
            Anchor<Token> anchor = java.streams().anchor(TOKENS);
            anchor.prebind();
            assertThatThrownBy(rust("send", "anchor", anchor.handle())::join).hasMessageContaining("already attached");
            anchor.close();
            return;
        }
        Anchor<Token> anchor = java.streams().anchor(TOKENS);
        StreamTicket ticket = anchor.prebind();
        rust("renew", "anchor", anchor.handle(), "ticket", ticket).join();
        anchor.stop();
        var unused = rust("open", "anchor", anchor.handle(), "ticket", ticket, "count", 100, "text", "when stopped");
        assertThat(all(anchor)).isEqualTo(tokens(100, 0));

        StreamHandle theirs = rust(StreamHandle.class, "anchor").join();
        StreamTicket theirTicket =
                rust(StreamTicket.class, "prebind", "anchor", theirs).join();
        java.streams().renew(theirs, theirTicket);
        rust("stop", "anchor", theirs).join();
        CompletableFuture<Object> read = rust("read", "anchor", theirs);
        StreamSender<Token> sender = java.streams().open(theirs, theirTicket, TOKENS);
        sender.whenStopRequested().join();
        tokens(100, 0).forEach(sender::send);
        sender.finish();
        assertThat(read.join()).isEqualTo("100 items, finalized");
    }

    @Test
    void eventsInEachDirection() throws Exception {
        Events events = java.events();
        List<Event> ours = Stream.generate(events::create).limit(4).toList();
        CompletableFuture<?> waiting = rust("await", "event", ours.get(0).handle());
        ours.get(0).trigger();
        waiting.join();
        ours.get(1).poison("our reason");
        assertThatThrownBy(rust("await", "event", ours.get(1).handle())::join).hasMessageContaining("our reason");
        rust("trigger", "event", ours.get(2).handle()).join();
        assertThat(events.await(ours.get(2).handle(), Duration.ofSeconds(30))).isTrue();
        rust("poison", "event", ours.get(3).handle(), "text", "their reason").join();
        assertThatThrownBy(() -> events.await(ours.get(3).handle(), Duration.ofSeconds(30)))
                .hasMessage("their reason");

        List<EventHandle> theirs = Stream.generate(
                        () -> rust(EventHandle.class, "new event").join())
                .limit(4)
                .toList();
        Future<Void> triggered = events.whenTriggered(theirs.get(0));
        rust("trigger", "event", theirs.get(0)).join();
        triggered.get();
        rust("poison", "event", theirs.get(1), "text", "their reason").join();
        assertThatThrownBy(events.whenTriggered(theirs.get(1))::join).hasCauseInstanceOf(EventException.class);
        assertThat(List.of(events.trigger(theirs.get(2)), events.poison(theirs.get(3), "our reason")))
                .containsOnly(true);
        rust("await", "event", theirs.get(2)).join();
        assertThatThrownBy(rust("await", "event", theirs.get(3))::join).hasMessageContaining("our reason");
    }

    @Test
    void sixtyFourMebibytesInEachDirection() {
        Rendezvous rendezvous = java.rendezvous();
        byte[] pattern = pattern();
        DataHandle ours = rendezvous.stage(pattern);
        assertThat(rust("size", "data", ours).join()).isEqualTo(MIB_64);
        rust("reference", "data", ours).join();
        rendezvous.release(ours);
        assertThat(rust("take", "data", ours, "count", MIB_64).join()).isEqualTo(true);
        await().until(() -> rendezvous.stagedBytes() == 0);

        DataHandle theirs = rust(DataHandle.class, "stage", "count", MIB_64).join();
        assertThat(rendezvous.size(theirs)).isEqualTo(MIB_64);
        rendezvous.reference(theirs);
        rendezvous.release(theirs);
        assertThat(Arrays.equals(rendezvous.take(theirs), pattern)).isTrue();
        await().untilAsserted(() ->
                assertThatThrownBy(() -> rendezvous.size(theirs)).isInstanceOf(RendezvousException.class));

        assertThat(toRust.call(Operation.of("length", Codec.bytes(), Codec.text()), pattern))
                .isEqualTo("" + MIB_64);
    }

    /** A node whose only data path is a stream listener, which neither it nor Rust can find in the other's address. */
    private Node strangerToRustsListener() {
        assumeTrue(release.equals("0.21.0") && path.equals("tcp-stream"));
        Node node = closing(loopback()
                .streams(StreamOptions.defaults().withoutMux())
                .streamTransport(Loopback.forStreams(path))
                .start());
        rust("meet", "peer", Answer.parse(tcpOnly(node.peerInfo()).toJson())).join();
        node.peer(tcpOnly(rustInfo));
        return node;
    }

    private static PeerInfo tcpOnly(PeerInfo peer) {
        return PeerInfo.of(
                peer.instanceId(),
                WorkerAddress.of(Map.of("tcp", peer.address().entries().get("tcp"))));
    }

    @Test
    void rustCanTryAgainAfterAnAttachThatItCouldNotOpen() {
        Node node = strangerToRustsListener();
        Map<String, Anchor<Token>> anchors = Map.of(
                "send", node.streams().anchor(TOKENS),
                "send shared", node.streams().sharedAnchor(TOKENS, 1));
        anchors.forEach((task, anchor) ->
                assertThatThrownBy(rust(task, "anchor", anchor.handle())::join).hasMessageContaining("not registered"));
        rust("meet", "peer", Answer.parse(node.peerInfo().toJson())).join();
        anchors.forEach((task, anchor) -> {
            rust(task, "anchor", anchor.handle(), "count", 2).join();
            assertThat(all(anchor)).isEqualTo(tokens(2, 0));
        });
    }

    @Test
    void javaCanTryAgainAfterAnAttachThatItCouldNotOpen() {
        Node node = strangerToRustsListener();
        StreamHandle single = rust(StreamHandle.class, "anchor").join();
        StreamHandle shared =
                rust(StreamHandle.class, "shared anchor", "count", 1).join();
        for (StreamHandle anchor : List.of(single, shared)) {
            assertThatThrownBy(() -> node.streams().attach(anchor, TOKENS)).hasMessageContaining("no tcp-stream entry");
        }
        node.peer(rustInfo);
        for (StreamHandle anchor : List.of(single, shared)) {
            StreamSender<Token> sender = node.streams().attach(anchor, TOKENS);
            tokens(2, 0).forEach(sender::send);
            if (anchor.equals(single)) {
                sender.finish();
            } else {
                sender.detach();
            }
        }
        assertThat(rust("read", "anchor", single).join()).isEqualTo("2 items, finalized");
        assertThat(rust("read shared", "anchor", shared, "count", 1).join()).isEqualTo(List.of(2));
    }
}
