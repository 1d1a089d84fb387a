package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.spi.StreamTransport;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A producer's own connection. A virtual thread writes all that has been queued since its last write. */
final class DedicatedSendPath implements SendPath {
    private static final int MAX_QUEUED_BYTES = 256 * 1024;

    private final StreamTransport.Writer writer;
    private final SenderSignals signals;
    private final Monitor monitor = new Monitor();
    private List<byte[]> queue = new ArrayList<>();
    private long queuedBytes;
    private boolean ended;

    /** For the frames now in the queue; with none there, for the last write. */
    private CompletableFuture<Boolean> written = CompletableFuture.completedFuture(true);

    private DedicatedSendPath(StreamTransport.Writer writer, SenderSignals signals) {
        this.writer = writer;
        this.signals = signals;
    }

    static DedicatedSendPath start(StreamTransport.Writer writer, SenderSignals signals) {
        DedicatedSendPath path = new DedicatedSendPath(writer, signals);
        Thread.ofVirtual().name("muster-stream-writer").start(path::run);
        return path;
    }

    @Override
    public boolean offer(byte[] frame) {
        try (var held = monitor.enter()) {
            if (ended || queuedBytes >= MAX_QUEUED_BYTES) {
                return false;
            }
            add(frame);
            return true;
        }
    }

    private void add(byte[] frame) {
        if (queue.isEmpty()) {
            written = new CompletableFuture<>();
            monitor.signal();
        }
        queue.add(frame);
        queuedBytes += frame.length;
    }

    @Override
    public void heartbeat() {
        offer(StreamFrames.HEARTBEAT);
    }

    @Override
    public void end(byte[] terminal) {
        try (var held = monitor.enter()) {
            if (!ended) {
                ended = true;
                add(terminal);
            }
        }
    }

    @Override
    public CompletableFuture<Boolean> written() {
        try (var held = monitor.enter()) {
            return written;
        }
    }

    /** The writing thread then fails its next write. A stream that is all written is left to close in good order. */
    @Override
    public void abort() {
        end(StreamFrames.DROPPED);
        if (!written().isDone()) {
            writer.close();
        }
    }

    private void run() {
        CompletableFuture<Boolean> writing = written();
        try {
            for (boolean last = false; !last; ) {
                List<byte[]> frames;
                try (var held = monitor.enter()) {
                    monitor.await(Deadline.after(Deadline.FOREVER), () -> !queue.isEmpty());
                    frames = queue;
                    writing = written;
                    last = ended;
                    queue = new ArrayList<>();
                    queuedBytes = 0;
                }
                signals.hasRoom();
                writer.write(frames);
                writing.complete(true);
            }
            writer.finish();
        } catch (IOException | InterruptedException | RuntimeException e) {
            failed(writing, e);
        } finally {
            writer.close();
        }
    }

    private void failed(CompletableFuture<Boolean> writing, Exception cause) {
        monitor.change(() -> {
            ended = true;
            queue.clear();
        });
        if (writing.completeExceptionally(cause)) {
            written().completeExceptionally(cause);
            signals.lost("it closed the stream, or its connection broke: " + Text.describe(cause));
        }
    }
}
