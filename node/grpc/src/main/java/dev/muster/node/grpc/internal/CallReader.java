package dev.muster.node.grpc.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.node.runtime.internal.stream.StreamFrames;
import dev.muster.node.spi.StreamTransport;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/** A stream's call at its reader. It asks for frames only a little ahead of what is read. */
final class CallReader extends ServerCall.Listener<FramedData> implements StreamTransport.Reader {
    private static final int AHEAD_BYTES = 64 * 1024;

    private final ServerCall<FramedData, FramedData> call;
    private final Monitor monitor = new Monitor();
    private final AtomicBoolean closed = new AtomicBoolean();
    private List<byte[]> frames = new ArrayList<>();
    private long bytes;
    private boolean asked;
    private boolean ended;
    private volatile boolean whole;

    CallReader(ServerCall<FramedData, FramedData> call) {
        this.call = call;
    }

    @Override
    public void onMessage(FramedData data) {
        monitor.change(() -> {
            frames.add(data.bytes());
            bytes += data.bytes().length + 1;
            asked = false;
        });
        ask();
    }

    /** Outside the lock, since gRPC may deliver before it returns. */
    private void ask() {
        try (var held = monitor.enter()) {
            if (asked || bytes >= AHEAD_BYTES) {
                return;
            }
            asked = true;
        }
        call.request(1);
    }

    @Override
    public void onHalfClose() {
        monitor.change(() -> ended = true);
    }

    @Override
    public void onCancel() {
        onHalfClose();
    }

    @Override
    public List<byte[]> read() throws IOException {
        ask();
        try (var held = monitor.enter()) {
            monitor.await(Deadline.after(Deadline.FOREVER), () -> ended || !frames.isEmpty());
            List<byte[]> taken = frames;
            frames = new ArrayList<>();
            bytes = 0;
            whole |= !taken.isEmpty() && StreamFrames.kind(taken.getLast()).isTerminal();
            return taken;
        } catch (InterruptedException e) {
            throw new InterruptedIOException();
        }
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            onHalfClose();
            call.close(
                    whole ? Status.OK : Status.ABORTED.withDescription("the reader did not take the whole stream"),
                    new Metadata());
        }
    }
}
