package dev.muster.node.runtime.internal.transport;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.text.Text;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An outbound connection's queue. Any thread adds frames, and one serial executor hands all that are waiting to the
 * transport in batches. It claims a frame only while the transport takes more, so that the rest are known not to have left.
 */
public final class Outbox implements Transport.Connection {
    private static final int BATCH_BYTES = 256 * 1024;
    private static final int BATCHES_PER_TURN = 4;

    /** Completes when the connection has ended, and the frames that it never claimed have failed. */
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private final Executor serial;
    private final Consumer<IOException> onClosed;
    private final Queue<Transport.Outgoing> queue = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private volatile @Nullable IOException end;
    private volatile boolean wasConnected;

    /** Has later dials try the present address last. Null if the peer has no other. */
    private volatile @Nullable Runnable avoidAddress;

    /** The latest try at an address. It completes when that connects or fails. */
    private CompletableFuture<Boolean> attempt = new CompletableFuture<>();

    private @Nullable Sink sink;
    private boolean ready;
    private boolean finishing;

    /** A transport's side of one connection. Its methods run on the serial executor, and never block. */
    public interface Sink {
        /** After answering false, it calls {@link Outbox#wake()} once it takes more. */
        boolean isWritable();

        /** Sends frames that have been claimed, {@code bytes} with their preambles, and in time ends each. */
        void write(List<Transport.Outgoing> batch, int bytes);

        /** Nothing more will be written. It calls {@link Outbox#end} once the peer has it all. */
        void finish();

        /** Lets go of the connection now, and fails what it still holds. Called once. */
        void abort();
    }

    Outbox(Executor serial, Consumer<IOException> onClosed) {
        this.serial = serial;
        this.onClosed = onClosed;
    }

    @Override
    public void send(Transport.Outgoing outgoing) {
        queue.add(outgoing);
        IOException cause = end;
        if (cause != null) {
            failQueued(cause);
        } else {
            wake();
        }
    }

    @Override
    public void close() {
        endLater(new IOException("the connection was closed here"));
    }

    @Override
    public boolean hasOtherAddresses() {
        return wasConnected && avoidAddress != null;
    }

    @Override
    public void closeUnanswered() {
        Runnable avoid = avoidAddress;
        if (avoid != null && wasConnected) {
            avoid.run();
        }
        close();
    }

    /** From any thread. */
    public void wake() {
        if (!scheduled.get() && scheduled.compareAndSet(false, true)) {
            try {
                later(this::write);
            } catch (OutOfMemoryError full) {
                // If the flag stayed set, no later frame would be written either.
                scheduled.set(false);
                throw full;
            }
        }
    }

    boolean hasQueuedFrames() {
        return !queue.isEmpty();
    }

    /** Writes what is queued, once any dial is done, and then has the sink finish. */
    void finish() {
        later(() -> {
            finishing = true;
            write();
        });
    }

    /** Runs a task on the serial executor. If that has stopped, the connection ends instead. */
    public void later(Runnable task) {
        try {
            serial.execute(task);
        } catch (RejectedExecutionException stopped) {
            Thread.ofVirtual().name("muster-close").start(() -> end(new IOException("this node has shut down")));
        }
    }

    /**
     * Runs {@code begin} on the executor, and blocks until its sink has connected or this connection has ended. If the try
     * fails instead, its sink is aborted and the frames stay queued for the next.
     */
    void tryAddress(Runnable begin, @Nullable Runnable avoid, Duration timeout) throws IOException {
        avoidAddress = avoid;
        CompletableFuture<Boolean> outcome = new CompletableFuture<>();
        later(() -> {
            attempt = outcome;
            try {
                begin.run();
            } catch (RuntimeException e) {
                giveUp(outcome, e);
            }
        });
        CompletableFuture<?> over = CompletableFuture.anyOf(outcome, ended);
        try {
            try {
                over.get(timeout.toNanos(), NANOSECONDS);
            } catch (TimeoutException slow) {
                // Only the executor can tell whether it has connected meanwhile.
                later(() -> giveUp(outcome, new SocketTimeoutException("no answer within " + Text.duration(timeout))));
                over.get();
            }
        } catch (ExecutionException e) {
            Throwable cause = requireNonNullElse(e.getCause(), e);
            throw cause instanceof IOException io ? io : new IOException(Text.describe(cause), cause);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    private void giveUp(CompletableFuture<Boolean> outcome, Throwable cause) {
        if (end == null && !outcome.isDone()) {
            Sink failed = sink;
            sink = null;
            outcome.completeExceptionally(cause);
            if (failed != null) {
                failed.abort();
            }
        }
    }

    /** From any thread: a sink could not connect. One that has been given up already is ignored. */
    public void dialFailed(Sink from, Throwable cause) {
        later(() -> {
            if (from.equals(sink) && wasConnected) {
                end(new IOException("the connection to it was lost: " + Text.describe(cause), cause));
            } else if (from.equals(sink)) {
                giveUp(attempt, cause);
            }
        });
    }

    /** On the executor. Returns false, and aborts the sink, if the connection was closed before its dial could begin. */
    public boolean dialling(Sink given) {
        sink = given;
        if (end != null) {
            given.abort();
        }
        return end == null;
    }

    /** On the executor, from a sink that has not been aborted. */
    public void connected() {
        ready = true;
        wasConnected = true;
        attempt.complete(true);
        write();
    }

    private void write() {
        scheduled.set(false);
        Sink open = sink;
        if (!ready || open == null) {
            return;
        }
        for (int turn = 0; turn < BATCHES_PER_TURN && end == null && !queue.isEmpty() && open.isWritable(); turn++) {
            try {
                writeBatch(open);
            } catch (OutOfMemoryError full) {
                // Frames may have been dropped, and what follows must not arrive after a gap.
                end(new IOException("this node ran out of memory", full));
            }
        }
        if (end != null) {
            return;
        }
        if (queue.isEmpty() && finishing) {
            ready = false;
            open.finish();
        } else if (!queue.isEmpty() && open.isWritable()) {
            wake();
        }
    }

    private void writeBatch(Sink open) {
        List<Transport.Outgoing> batch = new ArrayList<>();
        int bytes = 0;
        for (Transport.Outgoing next; bytes < BATCH_BYTES && (next = queue.poll()) != null; ) {
            if (next.claim()) {
                batch.add(next);
                bytes += Framing.PREAMBLE_BYTES + (int) next.frame().size();
            } else {
                next.failed(new IOException("the frame was recalled"));
            }
        }
        if (!batch.isEmpty()) {
            open.write(batch, bytes);
        }
    }

    /** From any thread. */
    public void endLater(IOException cause) {
        later(() -> end(cause));
    }

    /** On the executor, or once it has stopped. The node hears first, so that what it sends again takes a new connection. */
    public void end(IOException cause) {
        if (end != null) {
            return;
        }
        onClosed.accept(cause);
        end = cause;
        if (sink != null) {
            sink.abort();
        }
        failQueued(cause);
        ended.complete(true);
    }

    private void failQueued(IOException cause) {
        for (Transport.Outgoing next = queue.poll(); next != null; next = queue.poll()) {
            next.failed(cause);
        }
    }
}
