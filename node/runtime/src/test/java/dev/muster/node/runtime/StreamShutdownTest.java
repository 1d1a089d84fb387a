package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.node.Anchor;
import dev.muster.node.Message;
import dev.muster.node.StreamException;
import dev.muster.node.StreamReader;
import dev.muster.node.StreamSender;
import dev.muster.node.Target;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StreamShutdownTest extends StreamFixture {
    private final Node server = node();
    private final Node caller = start(loopback().streams(SMALL_WINDOW));
    private final Target target = caller.peer(server.peerInfo());

    private void sendOneAndWait(Message<String> request, StreamSender<String> replies) throws Exception {
        replies.send("first");
        replies.whenStopRequested().get();
        started.incrementAndGet();
    }

    @ParameterizedTest
    @ValueSource(strings = {"the producer", "the reader", "both"})
    void aThousandBusyStreamsDeliverEveryItemOnceAndInOrderWhileANodeLeaves(String leaving) throws Exception {
        List<Node> leavers = Map.of("the producer", List.of(server), "the reader", List.of(caller))
                .getOrDefault(leaving, List.of(server, caller));
        AtomicBoolean draining = new AtomicBoolean();
        // Busy from before the drain until well into it; the last item says how many came before.
        server.handleStream(WORK, (request, replies) -> {
            int next = 0;
            for (int left = 50; left > 0 && next < 1_000_000; left -= draining.get() ? 1 : 0) {
                replies.send(String.valueOf(next++));
            }
            replies.send("after " + next);
        });
        List<Future<Boolean>> streams =
                Stream.generate(() -> async(() -> target.stream(WORK, ""))).limit(1000).toList().stream()
                        .map(opening -> async(() -> {
                            StreamReader<String> replies = opening.get();
                            started.incrementAndGet();
                            List<String> items = all(replies);
                            return items.removeLast().equals("after " + items.size())
                                    && items.equals(numbers(0, items.size()));
                        }))
                        .toList();
        await().until(() -> started.get() == 1000);

        List<Future<ShutdownReport>> shutdowns = leavers.stream()
                .map(node -> async(() -> node.shutdown(ShutdownPolicy.timeout(Duration.ofMinutes(2)))))
                .toList();
        await().during(MOMENT).until(() -> shutdowns.stream().noneMatch(Future::isDone));
        draining.set(true);
        for (Future<Boolean> stream : streams) {
            assertThat(stream.get()).isTrue();
        }
        for (Future<ShutdownReport> shutdown : shutdowns) {
            assertThat(shutdown.get().cutStreams()).isZero();
        }
    }

    @Test
    void atItsDeadlineAProducerCutsItsStreamsBehindWhatTheyHadSent() throws Exception {
        server.handleStream(WORK, this::sendOneAndWait);
        Iterator<String> replies = target.stream(WORK, "").iterator();
        assertThat(server.shutdown(ShutdownPolicy.timeout(MOMENT))).asString().contains("streams cut 1");
        assertThat(replies.next()).isEqualTo("first");
        assertThat(failure(StreamException.Reason.DROPPED, replies::hasNext)).hasMessageContaining("shut down");
        await().until(() -> started.get() == 1);
    }

    @Test
    void aReaderThatLeavesKeepsWhatHasArrivedAndTellsEveryProducer() throws Exception {
        server.handleStream(WORK, this::sendOneAndWait);
        Iterator<String> replies = target.stream(WORK, "").iterator();
        assertThat(replies.hasNext()).isTrue();
        StreamSender<String> attached =
                server.streams().attach(caller.streams().anchor(TEXT).handle(), TEXT);

        assertThat(caller.shutdown(ShutdownPolicy.waitForever()).cutStreams()).isEqualTo(2);
        assertThat(replies.next()).isEqualTo("first");
        failure(StreamException.Reason.SHUT_DOWN, replies::hasNext);
        attached.whenStopRequested().get();
        failure(StreamException.Reason.CANCELLED, () -> attached.send("late"));
        await().until(() -> started.get() == 1);
        failure(StreamException.Reason.SHUT_DOWN, () -> all(caller.streams().anchor(TEXT)));
        failure(
                StreamException.Reason.SHUT_DOWN,
                () -> caller.streams().attach(server.streams().anchor(TEXT).handle(), TEXT));
    }

    @Test
    void whatWasFinishedIsFlushedEvenIfTheDrainWaitsForNoStream() throws Exception {
        Anchor<String> anchor = server.streams().anchor(TEXT);
        StreamSender<String> sender = caller.streams().attach(anchor.handle(), TEXT);
        numbers(0, 2000).forEach(sender::send);
        sender.finish();
        assertThat(caller.shutdown(ShutdownPolicy.standard().awaitingStreams(false))
                        .cutStreams())
                .isZero();
        assertThat(all(anchor)).isEqualTo(numbers(0, 2000));
    }

    @Test
    void anAnchorWithNoProducerHoldsNoDrainAndASenderOnTheSameNodeIsCut() throws Exception {
        server.streams().anchor(TEXT).prebind();
        server.streams().sharedAnchor(TEXT);
        server.shutdown(ShutdownPolicy.waitForever().awaitingStreams(true));

        StreamSender<String> own =
                caller.streams().attach(caller.streams().anchor(TEXT).handle(), TEXT);
        caller.shutdown(ShutdownPolicy.waitForever());
        failure(StreamException.Reason.SHUT_DOWN, () -> own.send("late"));
    }
}
