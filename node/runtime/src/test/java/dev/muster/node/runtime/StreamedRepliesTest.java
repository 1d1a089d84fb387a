package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.discovery.Registry;
import dev.muster.node.CallException.Outcome;
import dev.muster.node.Message;
import dev.muster.node.Operation;
import dev.muster.node.StreamException;
import dev.muster.node.StreamReader;
import dev.muster.node.StreamSender;
import dev.muster.node.Target;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Flow;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class StreamedRepliesTest extends StreamFixture {
    private final Node server = node();
    private final Node caller = start(loopback().streams(SMALL_WINDOW));
    private final Target target = caller.peer(server.peerInfo());
    private final CompletableFuture<StreamException> handlerSaw = new CompletableFuture<>();

    private void count(Message<String> request, StreamSender<String> replies) {
        try {
            for (int i = 0; i < Integer.parseInt(request.body()); i++) {
                replies.send(String.valueOf(i));
                started.incrementAndGet();
            }
        } catch (StreamException e) {
            handlerSaw.complete(e);
        }
    }

    private static final class Collector implements Flow.Subscriber<String> {
        final CompletableFuture<Flow.Subscription> subscription = new CompletableFuture<>();
        final List<String> items = new CopyOnWriteArrayList<>();
        final CompletableFuture<String> end = new CompletableFuture<>();

        static Collector of(StreamReader<String> reader) {
            Collector collector = new Collector();
            reader.publisher().subscribe(collector);
            return collector;
        }

        @Override
        public void onSubscribe(Flow.Subscription given) {
            subscription.complete(given);
        }

        @Override
        public void onNext(String item) {
            items.add(item);
        }

        @Override
        public void onError(Throwable failure) {
            end.complete(failure.getClass().getSimpleName());
        }

        @Override
        public void onComplete() {
            end.complete("complete");
        }
    }

    @Test
    void aRequestOfAnySizeGetsItsRepliesAndTheHandlerSeesOnlyTheCallersHeaders() {
        server.handleStream(WORK, (request, replies) -> {
            replies.send(request.headers() + " " + request.body().length());
            numbers(0, 1000).forEach(replies::send);
        });
        for (int size : List.of(0, 1 << 20)) {
            try (StreamReader<String> replies = target.withHeader("k", "v").stream(WORK, "x".repeat(size))) {
                assertThat(replies.iterator().next()).isEqualTo("{k=v} " + size);
                assertThat(all(replies)).isEqualTo(numbers(0, 1000));
            }
        }
        awaitNoStreams(server, caller);
    }

    @Test
    void closingTheReaderCancelsTheHandler() throws Exception {
        server.handleStream(WORK, this::count);
        try (StreamReader<String> replies = target.stream(WORK, "1000000")) {
            assertThat(replies.iterator().next()).isEqualTo("0");
        }
        assertThat(handlerSaw.get().reason()).isEqualTo(StreamException.Reason.CANCELLED);
        assertThat(started).hasValueLessThan(20);
        awaitNoStreams(server, caller);
    }

    @Test
    void aHandlersFailureFollowsItsItems() {
        server.handleStream(WORK, (request, replies) -> {
            replies.send("first");
            throw new IOException("the disk is full");
        });
        Iterator<String> replies = target.stream(WORK, "").iterator();
        assertThat(replies.next()).isEqualTo("first");
        assertThat(failure(StreamException.Reason.FAILED, replies::hasNext))
                .hasMessageEndingWith("IOException: the disk is full");
        failure(StreamException.Reason.DROPPED, replies::hasNext);
    }

    @Test
    void aHandlerOfTheOtherKindIsNotRun() {
        Operation<String, String> plain = Operation.text("plain");
        server.handle(plain, request -> String.valueOf(started.incrementAndGet()));
        server.handleStream(WORK, this::count);
        assertThat(failure(Outcome.NOT_RUN, async(() -> target.stream(plain, ""))))
                .hasMessageContaining("use call()");
        assertThat(failure(Outcome.NOT_RUN, target.callAsync(WORK, "1"))).hasMessageContaining("use stream()");
        failure(Outcome.NOT_RUN, async(() -> target.stream(Operation.text("absent"), "")));
        assertThat(started).hasValue(0);
        awaitNoStreams(server, caller);
    }

    @Test
    void aServiceStreamGoesOnFromAProviderThatDrainsOrIsFull() {
        try (Registry registry = Registry.open("memory:")) {
            Node draining = start(loopback().join(registry));
            Node small = start(
                    loopback().join(registry).streams(StreamOptions.defaults().withMaxStreams(1)));
            Node roomy = start(loopback().join(registry));
            for (Node provider : List.of(draining, small, roomy)) {
                provider.handleStream(WORK, this::count);
                provider.serve("s");
            }
            draining.beginDrain();
            Node client = start(loopback().discover(registry).streams(SMALL_WINDOW));
            client.beginDrain();
            List<StreamReader<String>> open = Stream.generate(() -> client.service("s").stream(WORK, "50"))
                    .limit(30)
                    .toList();
            assertThat(roomy.streams().count()).isBetween(29, 30);
            assertThat(open).allSatisfy(replies -> assertThat(all(replies)).isEqualTo(numbers(0, 50)));
            closeNodes();
        }
    }

    @Test
    void aSubscriberGetsWhatItAsksForAndTheEndUnasked() throws Exception {
        server.handleStream(WORK, this::count);
        StreamReader<String> replies = target.stream(WORK, "100");
        Collector collector = Collector.of(replies);
        collector.subscription.get().request(3);
        await().during(MOMENT).until(() -> collector.items.size() == 3);
        assertThat(started).hasValueLessThan(20);
        assertThat(Collector.of(replies).end.get()).isEqualTo("IllegalStateException");
        collector.subscription.get().request(97);
        assertThat(collector.end.get()).isEqualTo("complete");
        assertThat(collector.items).isEqualTo(numbers(0, 100));
    }

    @Test
    void aSubscriptionThatIsCancelledMisusedOrClosedUnderEndsItsStream() throws Exception {
        server.handleStream(WORK, this::count);
        Collector cancelled = Collector.of(target.stream(WORK, "100"));
        cancelled.subscription.get().cancel();
        Collector misused = Collector.of(target.stream(WORK, "100"));
        misused.subscription.get().request(0);
        StreamReader<String> replies = target.stream(WORK, "100");
        Collector closed = Collector.of(replies);
        replies.close();

        assertThat(List.of(misused.end.get(), closed.end.get()))
                .containsExactly("IllegalArgumentException", "StreamException");
        awaitNoStreams(server, caller);
        assertThat(cancelled.end).isNotDone();
    }
}
