package dev.muster.node.runtime.internal.peer;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.limits.Limits;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The connection that carries replies, streams and the protocol's own messages to one peer. It is apart from the one for requests, because a peer stops reading
 * that to slow this node down, and may be waiting for a reply while it does.
 */
public final class ReplyChannel {
    /** Unread replies hold memory that other callers need. */
    private static final Duration LONGEST_STALL = Duration.ofSeconds(30);

    private final AtomicLong queued = new AtomicLong();
    private final AtomicLong ended = new AtomicLong();
    private final AtomicLong largeBytes = new AtomicLong();
    private final ConnectionHolder holder = new ConnectionHolder();
    private volatile @Nullable Greeting greeting;
    private volatile boolean abandoned;
    private volatile long endedAtLastLook;
    private volatile @Nullable Deadline stalledTooLong;

    private record Greeting(PeerConnection connection, CompletableFuture<Boolean> done) {}

    public PeerConnection openTo(Peer peer) throws IOException {
        PeerConnection connection = holder.current();
        if (connection != null && connection.isOpen()) {
            return connection;
        }
        if (abandoned) {
            throw new IOException("it is frozen, and this node is shutting down");
        }
        return holder.openTo(peer);
    }

    @Nullable
    PeerConnection current() {
        return holder.current();
    }

    /** The greeting on the open connection, under way or done; or else a new one. */
    public CompletableFuture<Boolean> greeting(Supplier<CompletableFuture<Boolean>> greet) {
        Greeting known = greeting;
        if (known != null && known.connection().isOpen() && !known.done().isCompletedExceptionally()) {
            return known.done();
        }
        CompletableFuture<Boolean> done = greet.get();
        PeerConnection connection = current();
        greeting = connection == null ? null : new Greeting(connection, done);
        return done;
    }

    void forgetGreeting() {
        greeting = null;
    }

    /** {@code bytes} is the memory that the frame holds. Its sender calls {@link #ended} once it is written or has failed. */
    public void send(PeerConnection open, Transport.Outgoing frame, long bytes) {
        queued.incrementAndGet();
        if (bytes > Limits.SMALL_MESSAGE_BYTES) {
            largeBytes.addAndGet(bytes);
        }
        open.transport().send(frame);
    }

    public void ended(long bytes) {
        ended.incrementAndGet();
        if (bytes > Limits.SMALL_MESSAGE_BYTES) {
            largeBytes.addAndGet(-bytes);
        }
    }

    public long unsentFrames() {
        return queued.get() - ended.get();
    }

    public long unsentLargeBytes() {
        return largeBytes.get();
    }

    boolean isOpen() {
        return holder.isOpen();
    }

    void close() {
        holder.take().ifPresent(PeerConnection::close);
    }

    /** Fails what is queued, and dials no more. */
    public void abandon() {
        abandoned = true;
        close();
    }

    public boolean isAbandoned() {
        return abandoned;
    }

    /** Whether frames have waited at least this long, and none has left meanwhile. */
    public boolean hasStalledFor(Duration time) {
        Deadline limit = stalledTooLong;
        return limit != null
                && ended.get() == endedAtLastLook
                && LONGEST_STALL.minus(limit.remaining()).compareTo(time) >= 0;
    }

    /** For the sweeping thread. */
    void closeIfStalled(MonotonicClock clock) {
        long now = ended.get();
        if (now != endedAtLastLook || now == queued.get()) {
            stalledTooLong = null;
        } else if (stalledTooLong == null) {
            stalledTooLong = Deadline.after(LONGEST_STALL, clock);
        } else if (stalledTooLong.hasPassed()) {
            close();
        }
        endedAtLastLook = now;
    }
}
