package dev.muster.node.runtime.internal.stream;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.Codec;
import dev.muster.node.StreamException;
import dev.muster.node.StreamSender;
import dev.muster.node.internal.PackedCodec;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.control.SystemMessenger;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;

/** The application's end of a {@link SendPath}. */
final class Sender<T> implements StreamSender<T> {
    /** Completes when its last frame has left, or cannot. */
    final CompletableFuture<Boolean> retired = new CompletableFuture<>();

    private final SystemMessenger messenger;
    private final SendPath path;
    private final SenderSignals signals;
    private final Codec<T> codec;
    private final Duration sendTimeout;
    private final Duration heartbeat;
    private final AtomicBoolean ended = new AtomicBoolean();
    private Deadline nextHeartbeat;

    Sender(
            SystemMessenger messenger,
            SendPath path,
            SenderSignals signals,
            Codec<T> codec,
            Duration sendTimeout,
            Duration heartbeat) {
        this.messenger = messenger;
        this.path = path;
        this.signals = signals;
        this.codec = codec;
        this.sendTimeout = sendTimeout;
        this.heartbeat = heartbeat;
        this.nextHeartbeat = messenger.deadlineAfter(heartbeat);
    }

    @Override
    public void send(T item) {
        put(StreamFrames.item(
                codec.encode(requireNonNull(item, "an item cannot be null")), codec instanceof PackedCodec));
    }

    @Override
    public void sendError(String message) {
        put(StreamFrames.error(message));
    }

    private void put(byte[] frame) {
        if (offer(frame)) {
            return;
        }
        IoThread.checkMayBlock();
        try {
            if (!signals.room.await(messenger.deadlineAfter(sendTimeout), () -> offer(frame))) {
                throw new StreamException(
                        StreamException.Reason.TIMED_OUT,
                        "the reader made no room within " + Text.duration(sendTimeout),
                        null);
            }
        } catch (InterruptedException e) {
            throw NodeStreams.interrupted(e);
        }
    }

    private boolean offer(byte[] frame) {
        signals.checkNotCut();
        if (ended.get()) {
            throw new IllegalStateException("this sender has ended its stream");
        }
        return path.offer(frame);
    }

    @Override
    public void finish() {
        endUncut(StreamFrames.FINALIZED);
    }

    @Override
    public void detach() {
        endUncut(StreamFrames.DETACHED);
    }

    private void endUncut(byte[] terminal) {
        if (!ended.get()) {
            signals.checkNotCut();
            end(terminal);
        }
    }

    @Override
    public void close() {
        end(StreamFrames.DROPPED);
    }

    private void end(byte[] terminal) {
        if (ended.compareAndSet(false, true)) {
            path.end(terminal);
            signals.hasRoom();
            retireOnceWritten();
        }
    }

    private void retireOnceWritten() {
        var unused = path.written().whenComplete((written, failure) -> retired.complete(true));
    }

    /** A node that shuts down still sends what was queued; after any other cut there is no reader to send it to. */
    void wasCut(StreamException why) {
        if (why.reason() == StreamException.Reason.SHUT_DOWN) {
            path.end(StreamFrames.DROPPED);
            retireOnceWritten();
        } else {
            abort();
        }
    }

    void abort() {
        path.abort();
        retired.complete(true);
    }

    /** Whether its reader will not see the end that the application meant. */
    boolean isUnfinished() {
        return !ended.get();
    }

    @Override
    public boolean awaitSent(Duration timeout) throws InterruptedException {
        Rules.checkNotNegative("the timeout", timeout);
        IoThread.checkMayBlock();
        try {
            return path.written()
                    .get(Deadline.shorter(timeout, Deadline.FOREVER).toNanos(), NANOSECONDS);
        } catch (TimeoutException e) {
            return false;
        } catch (ExecutionException e) {
            signals.checkNotCut();
            throw new StreamException(StreamException.Reason.DROPPED, "the reader was lost: " + Futures.explain(e), e);
        }
    }

    @Override
    public boolean isStopRequested() {
        return signals.stop.isDone();
    }

    @Override
    public CompletableFuture<Void> whenStopRequested() {
        return signals.stop.thenRunAsync(
                () -> {}, task -> Thread.ofVirtual().name("muster-stream-stop").start(task));
    }

    /** For the sweeping thread. */
    void sweep() {
        if (nextHeartbeat.hasPassed()) {
            nextHeartbeat = messenger.deadlineAfter(heartbeat);
            path.heartbeat();
        }
    }
}
