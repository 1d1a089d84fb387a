package dev.muster.node.runtime.internal;

import dev.muster.discovery.MonotonicClock;
import dev.muster.discovery.internal.concurrent.Deadline;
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
final class ReplyLine {
    /** Unread replies hold memory that other callers need. */
    private static final Duration LONGEST_STALL = Duration.ofSeconds(30);

    private final AtomicLong queued = new AtomicLong();
    private final AtomicLong ended = new AtomicLong();
    private final AtomicLong largeBytes = new AtomicLong();
    private final LineSlot slot = new LineSlot();
    private volatile @Nullable Introduction introduction;
    private volatile boolean abandoned;
    private volatile long endedAtLastLook;
    private volatile @Nullable Deadline stalledTooLong;

    private record Introduction(Line line, CompletableFuture<Boolean> done) {}

    Line openTo(Peer peer) throws IOException {
        Line line = slot.current();
        if (line != null && line.isOpen()) {
            return line;
        }
        if (abandoned) {
            throw new IOException("it is frozen, and this node is shutting down");
        }
        return slot.openTo(peer);
    }

    @Nullable
    Line current() {
        return slot.current();
    }

    /** The greeting on the open connection, under way or done; or else a new one. */
    CompletableFuture<Boolean> introduction(Supplier<CompletableFuture<Boolean>> greet) {
        Introduction known = introduction;
        if (known != null && known.line().isOpen() && !known.done().isCompletedExceptionally()) {
            return known.done();
        }
        CompletableFuture<Boolean> done = greet.get();
        Line line = current();
        introduction = line == null ? null : new Introduction(line, done);
        return done;
    }

    void forgetIntroduction() {
        introduction = null;
    }

    /** {@code bytes} is the memory that the frame holds. Its sender calls {@link #ended} once it is written or has failed. */
    void send(Line open, Transport.Outgoing frame, long bytes) {
        queued.incrementAndGet();
        if (bytes > Load.SMALL_BYTES) {
            largeBytes.addAndGet(bytes);
        }
        open.connection().send(frame);
    }

    void ended(long bytes) {
        ended.incrementAndGet();
        if (bytes > Load.SMALL_BYTES) {
            largeBytes.addAndGet(-bytes);
        }
    }

    long unsentFrames() {
        return queued.get() - ended.get();
    }

    long unsentLargeBytes() {
        return largeBytes.get();
    }

    boolean isOpen() {
        return slot.isOpen();
    }

    void close() {
        slot.take().ifPresent(Line::close);
    }

    /** Fails what is queued, and dials no more. */
    void abandon() {
        abandoned = true;
        close();
    }

    boolean isAbandoned() {
        return abandoned;
    }

    /** Whether frames have waited at least this long, and none has left meanwhile. */
    boolean hasStalledFor(Duration time) {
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
