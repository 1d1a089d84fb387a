package dev.muster.node.runtime.internal.stream;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.node.StreamReader;
import java.util.Iterator;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;

/** Feeds a reader's items to one subscriber, as it asks for them. Every signal comes from one virtual thread. */
final class ReaderSubscription<T> implements Flow.Subscription {
    private final StreamReader<T> reader;
    private final Monitor monitor = new Monitor();
    private long demand;
    private boolean readerClosed;
    private volatile boolean cancelled;
    private volatile @Nullable IllegalArgumentException misuse;

    private static final class Nothing implements Flow.Subscription {
        @Override
        public void request(long items) {}

        @Override
        public void cancel() {}
    }

    private ReaderSubscription(StreamReader<T> reader) {
        this.reader = reader;
    }

    /** {@code closed} completes when the reader is closed, by whomever. */
    static <T> void start(
            StreamReader<T> reader,
            CompletableFuture<?> closed,
            Flow.Subscriber<? super T> subscriber,
            boolean isFirst) {
        if (isFirst) {
            ReaderSubscription<T> run = new ReaderSubscription<>(reader);
            var unused = closed.thenRun(() -> run.monitor.change(() -> run.readerClosed = true));
            Thread.ofVirtual().name("muster-publisher").start(() -> run.feed(subscriber));
        } else {
            subscriber.onSubscribe(new Nothing());
            subscriber.onError(new IllegalStateException("a stream has one subscriber"));
        }
    }

    private void feed(Flow.Subscriber<? super T> subscriber) {
        try (reader) {
            subscriber.onSubscribe(this);
            // Looks ahead, since the end is told with no demand.
            for (Iterator<T> items = reader.iterator(); items.hasNext(); ) {
                awaitDemand();
                subscriber.onNext(items.next());
            }
        } catch (RuntimeException | InterruptedException failure) {
            if (!cancelled) {
                subscriber.onError(requireNonNullElse(misuse, failure));
            }
            return;
        }
        if (!cancelled) {
            subscriber.onComplete();
        }
    }

    private void awaitDemand() throws InterruptedException {
        try (var held = monitor.enter()) {
            if (demand == 0) {
                monitor.await(Deadline.after(Deadline.FOREVER), () -> demand > 0 || readerClosed);
            }
            demand--;
        }
    }

    @Override
    public void request(long items) {
        if (items <= 0) {
            misuse = new IllegalArgumentException("a request must be for at least one item");
            reader.close();
        } else {
            monitor.change(() -> demand += Math.min(items, Long.MAX_VALUE - demand));
        }
    }

    @Override
    public void cancel() {
        cancelled = true;
        reader.close();
    }
}
