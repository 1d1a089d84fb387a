package dev.muster.node.grpc.internal;

import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** A peer's connection to this node. The next message is asked for only while it is not paused, and reads its refusals. */
final class InboundCall extends ServerCall.Listener<FramedData> implements Transport.Source {
    private final ServerCall<FramedData, FramedData> call;
    private final Transport.Receiver receiver;
    private final Set<InboundCall> accepted;
    private final AtomicInteger pauses = new AtomicInteger();
    private final AtomicBoolean asked = new AtomicBoolean();
    private final Monitor monitor = new Monitor();
    private boolean closed;

    InboundCall(ServerCall<FramedData, FramedData> call, Transport.Receiver receiver, Set<InboundCall> accepted) {
        this.call = call;
        this.receiver = receiver;
        this.accepted = accepted;
    }

    InboundCall begin() {
        call.sendHeaders(new Metadata());
        accepted.add(this);
        ask();
        return this;
    }

    private void ask() {
        if (pauses.get() <= 0 && call.isReady() && asked.compareAndSet(false, true)) {
            call.request(1);
        }
    }

    @Override
    public void onMessage(FramedData data) {
        Frame frame = data.toFrame();
        if (frame == null) {
            close(Status.INVALID_ARGUMENT.withDescription("the preamble is not a frame's"));
            return;
        }
        receiver.received(frame, this);
        asked.set(false);
        ask();
    }

    @Override
    public void onReady() {
        ask();
    }

    @Override
    public void onHalfClose() {
        finish();
    }

    @Override
    public void onCancel() {
        accepted.remove(this);
    }

    @Override
    public void onComplete() {
        accepted.remove(this);
    }

    /** Ends the call, after the refusals that are queued. */
    void finish() {
        close(Status.OK);
    }

    private void close(Status status) {
        try (var held = monitor.enter()) {
            if (!closed) {
                closed = true;
                call.close(status, new Metadata());
            }
        }
    }

    @Override
    public void refuse(Frame echo) {
        try (var held = monitor.enter()) {
            if (!closed) {
                call.sendMessage(FramedData.of(echo));
            }
        }
    }

    @Override
    public void pause() {
        pauses.incrementAndGet();
    }

    @Override
    public void resume() {
        pauses.decrementAndGet();
        ask();
    }

    @Override
    public boolean isOpen() {
        return accepted.contains(this);
    }

    @Override
    public String toString() {
        return String.valueOf(call.getAttributes().get(io.grpc.Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
    }
}
