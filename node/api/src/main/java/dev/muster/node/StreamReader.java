package dev.muster.node;

import java.time.Duration;
import java.util.Iterator;
import java.util.Optional;
import java.util.concurrent.Flow;

/**
 * The reading end of a stream. One thread reads at a time, and any may stop or close it. What has been read makes room for
 * the producer, so a slow reader slows its own producer and no other.
 */
public interface StreamReader<T> extends Iterable<T>, AutoCloseable {
    /**
     * The items not yet read. The iterator blocks for as long as a producer is alive, and ends only if the stream was
     * finished. It throws {@link StreamException} for a producer's error or loss, and if the stream is cut short.
     */
    @Override
    Iterator<T> iterator();

    /** The same items for one subscriber, on a thread of their own. Cancelling the subscription closes this reader. */
    Flow.Publisher<T> publisher();

    /**
     * What comes next, with who sent it; empty if nothing does in time.
     *
     * @throws StreamException if the stream was cut short, once all that had arrived has been read
     */
    Optional<Arrival<T>> poll(Duration timeout);

    /** Asks the producers to finish soon. What they still send can be read. */
    void stop();

    /** Cancels the stream unless it has ended: unread items are discarded, and its producers' sends fail. */
    @Override
    void close();
}
