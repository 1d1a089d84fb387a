package dev.muster.node;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * A peer or a service to call. Immutable and thread-safe. Calls fail with {@link CallException}. A request or a
 * reply of over 256 KiB is staged, and pulled by the other side.
 *
 * <p>When the queue to a peer is full, a blocking call waits for room until its deadline, and an asynchronous one fails as
 * not run. Futures complete on a transport's thread, so what depends on them must not block. Cancelling one, like an
 * interrupt, gives the call up: a request that is still queued may be recalled, and a handler that has started runs on.
 */
public interface Target {
    /** Runs the handler and returns its reply. */
    <I, O> O call(Operation<I, O> operation, I request);

    /** As {@link #call}, without blocking. */
    <I, O> CompletableFuture<O> callAsync(Operation<I, O> operation, I request);

    /** Runs the handler and waits for it, but takes no reply. */
    <I> void sendAcknowledged(Operation<I, ?> operation, I request);

    /** As {@link #sendAcknowledged}, without blocking. */
    <I> CompletableFuture<Void> sendAcknowledgedAsync(Operation<I, ?> operation, I request);

    /**
     * Fire and forget: returns once the message has left. A Muster peer that shuts down in order runs it, unless its deadline
     * passes first; once that peer drains, a send goes to another node or fails as not run. Nobody is told if the peer or the
     * connection dies with the message unread. Use {@link #sendAcknowledged} for what must outlive a crash.
     */
    <I> void send(Operation<I, ?> operation, I request);

    /** As {@link #send}, without blocking. */
    <I> CompletableFuture<Void> sendAsync(Operation<I, ?> operation, I request);

    /**
     * Starts a {@link StreamHandler}, and returns once its stream is open. The timeout bounds only that. Works while this
     * node drains. Close the reader, which cancels the stream if it has not ended.
     */
    <I, O> StreamReader<O> stream(Operation<I, O> operation, I request);

    /** A copy whose calls have this long, retries included; 30 s by default. */
    Target withTimeout(Duration timeout);

    /** A copy whose calls carry a header. A value has up to 1,024 bytes, and all headers 15 KiB. */
    Target withHeader(String name, String value);

    /** A copy whose calls to a service go to the node that consistent hashing gives this key. It changes nothing for a peer. */
    Target withKey(String key);
}
