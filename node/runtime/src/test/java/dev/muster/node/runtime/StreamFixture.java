package dev.muster.node.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;
import static org.awaitility.Awaitility.await;

import dev.muster.node.Codec;
import dev.muster.node.StreamException;
import dev.muster.node.StreamSender;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Nodes that stream numbers as text. */
abstract class StreamFixture extends NodeFixture {
    static final Codec<String> TEXT = Codec.text();
    static final Duration LONG = Duration.ofSeconds(30);
    static final StreamOptions SMALL_WINDOW = StreamOptions.defaults().withWindow(8, 4096);

    static List<String> numbers(int from, int to) {
        return IntStream.range(from, to).mapToObj(String::valueOf).toList();
    }

    static <T> List<T> all(Iterable<T> items) {
        List<T> all = new ArrayList<>();
        items.forEach(all::add);
        return all;
    }

    static StreamException failure(StreamException.Reason expected, ThrowingCallable action) {
        StreamException failure = catchThrowableOfType(StreamException.class, action);
        assertThat(failure).as("a failure as %s", expected).isNotNull();
        assertThat(failure.reason()).as(failure.getMessage()).isEqualTo(expected);
        return failure;
    }

    /** Sends one text again and again, and counts. */
    static Future<?> flood(StreamSender<String> sender, String item, AtomicInteger sent) {
        return async(() -> {
            for (int i = 0; i < 100_000_000; i++) {
                sender.send(item);
                sent.incrementAndGet();
            }
            return null;
        });
    }

    static void awaitStall(AtomicInteger sent) {
        AtomicInteger before = new AtomicInteger(-1);
        await().during(MOMENT).until(() -> sent.get() > 0 && before.getAndSet(sent.get()) == sent.get());
    }

    static void awaitNoStreams(Node... nodes) {
        await().until(() -> Stream.of(nodes).allMatch(node -> node.streams().count() == 0));
    }
}
