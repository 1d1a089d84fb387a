package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.spi.StreamTransport;
import java.io.IOException;
import java.util.List;

/** A producer's own connection, which is not read while a window of its bytes is unread. */
final class DedicatedReceivePath implements ReceivePath {
    /** What a frame takes beyond its bytes. */
    private static final int FRAME_OVERHEAD = 24;

    private final Attachment attachment;
    private final StreamTransport.Reader reader;
    private final Monitor monitor = new Monitor();
    private long unreadBytes;
    private boolean closed;

    DedicatedReceivePath(Attachment attachment, StreamTransport.Reader reader) {
        this.attachment = attachment;
        this.reader = reader;
    }

    /** Blocks until the stream has ended. */
    void run() {
        String why = "its connection ended";
        try {
            for (List<byte[]> frames = reader.read(); !frames.isEmpty(); frames = reader.read()) {
                long bytes = frames.stream()
                        .mapToLong(frame -> frame.length + FRAME_OVERHEAD)
                        .sum();
                monitor.change(() -> unreadBytes += bytes);
                attachment.deliver(frames);
                monitor.await(Deadline.after(Deadline.FOREVER), () -> closed || !isHeldBack());
            }
        } catch (IOException | InterruptedException | RuntimeException e) {
            why = "its connection broke: " + Text.describe(e);
        }
        try (var held = monitor.enter()) {
            if (closed) {
                return;
            }
        }
        attachment.drop(why);
    }

    @Override
    public void taken(int frames, long bytes) {
        monitor.change(() -> unreadBytes -= bytes + (long) frames * FRAME_OVERHEAD);
    }

    @Override
    public boolean isHeldBack() {
        try (var held = monitor.enter()) {
            return unreadBytes >= attachment.terms.bytes();
        }
    }

    /** {@link #run} notices the end by itself, once it has read what came before. */
    @Override
    public boolean isSevered() {
        return false;
    }

    /** Nothing goes back on this connection. */
    @Override
    public void stop() {}

    @Override
    public void close() {
        monitor.change(() -> closed = true);
        reader.close();
    }
}
