package dev.muster.node.grpc.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.spi.StreamTransport;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** A stream's call at its producer. */
final class StreamWriter extends ClientCall.Listener<FramedData> implements StreamTransport.Writer {
    private static final Duration LONGEST_FINISH = Duration.ofSeconds(20);

    private final ManagedChannel channel;
    private final ClientCall<FramedData, FramedData> call;
    private final Set<StreamWriter> open;
    private final Monitor monitor = new Monitor();
    private volatile boolean connected;
    private volatile @Nullable Status end;

    StreamWriter(ManagedChannel channel, Set<StreamWriter> open) {
        this.channel = channel;
        this.call = GrpcServer.call(channel);
        this.open = open;
    }

    /** A call that its reader ends at once was still connected, so that failure is left to the first write. */
    void open(Metadata headers, Duration timeout) throws IOException {
        open.add(this);
        call.start(this, headers);
        call.request(1);
        try {
            await(timeout, () -> connected);
            if (!connected) {
                checkNotFailed();
            }
        } catch (IOException e) {
            close();
            throw e;
        }
    }

    @Override
    public void onReady() {
        monitor.change(() -> connected = true);
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        monitor.change(() -> end = status);
    }

    /** Also returns when the call has ended. */
    private void await(Duration timeout, BooleanSupplier done) throws IOException {
        try {
            if (!monitor.await(Deadline.after(timeout), () -> end != null || done.getAsBoolean())) {
                throw new SocketTimeoutException("no answer within " + Text.duration(timeout));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException();
        }
    }

    /** A reader ends the call well only when it has the whole stream, so that is no failure. */
    private void checkNotFailed() throws IOException {
        Status status = end;
        if (status != null && !status.isOk()) {
            throw new IOException(GrpcServer.describe(status), status.getCause());
        }
    }

    @Override
    public void write(List<byte[]> frames) throws IOException {
        if (end != null) {
            throw new IOException("the reader has ended the call");
        }
        frames.forEach(frame -> call.sendMessage(FramedData.of(frame)));
        await(Deadline.FOREVER, call::isReady);
        checkNotFailed();
    }

    @Override
    public void finish() throws IOException {
        call.halfClose();
        await(LONGEST_FINISH, () -> false);
        checkNotFailed();
    }

    void awaitEnd(Deadline deadline) throws InterruptedException {
        monitor.await(deadline, () -> end != null);
    }

    @Override
    public void close() {
        open.remove(this);
        channel.shutdownNow();
    }
}
