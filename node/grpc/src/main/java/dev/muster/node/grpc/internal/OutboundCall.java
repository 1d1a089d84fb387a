package dev.muster.node.grpc.internal;

import dev.muster.node.runtime.internal.transport.Outbox;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;

/** This node's connection to a peer. It holds one batch at a time, which is written when the call is ready again. */
final class OutboundCall extends ClientCall.Listener<FramedData> implements Outbox.Sink {
    private final Outbox outbox;
    private final Transport.Receiver receiver;
    private final ManagedChannel channel;
    private final ClientCall<FramedData, FramedData> call;
    private final Transport.Source source = new Outboxes.ReturnPath();
    private List<Transport.Outgoing> writing = List.of();
    private boolean aborted;
    private boolean halfClosed;

    OutboundCall(Outbox outbox, InetSocketAddress remote, EventLoop loop, Transport.Receiver receiver) {
        this.outbox = outbox;
        this.receiver = receiver;
        this.channel = GrpcServer.channel(remote, loop);
        this.call = GrpcServer.call(channel);
    }

    void begin() {
        if (outbox.dialling(this)) {
            call.start(this, new Metadata());
            call.request(Integer.MAX_VALUE);
        }
    }

    @Override
    public void onReady() {
        outbox.later(() -> {
            if (!aborted && call.isReady()) {
                takeWriting().forEach(Transport.Outgoing::written);
                outbox.connected();
            }
        });
    }

    private List<Transport.Outgoing> takeWriting() {
        List<Transport.Outgoing> taken = writing;
        writing = List.of();
        return taken;
    }

    @Override
    public void onMessage(FramedData data) {
        Frame frame = data.toFrame();
        if (frame != null) {
            receiver.received(frame, source);
        }
    }

    @Override
    public void onClose(Status status, Metadata trailers) {
        outbox.dialFailed(this, new IOException(GrpcServer.describe(status), status.getCause()));
    }

    @Override
    public boolean isWritable() {
        return writing.isEmpty();
    }

    @Override
    public void write(List<Transport.Outgoing> batch, int bytes) {
        writing = batch;
        batch.forEach(outgoing -> call.sendMessage(FramedData.of(outgoing.frame())));
    }

    /** A call that is half-closed is never ready again, so that waits for the last batch. */
    @Override
    public void finish() {
        if (writing.isEmpty() && !halfClosed) {
            halfClosed = true;
            call.halfClose();
        }
    }

    @Override
    public void abort() {
        aborted = true;
        channel.shutdownNow();
        takeWriting()
                .forEach(
                        outgoing -> outgoing.failed(new IOException("the connection ended before the frame had left")));
    }
}
