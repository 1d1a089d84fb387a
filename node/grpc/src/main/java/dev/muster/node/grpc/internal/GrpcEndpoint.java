package dev.muster.node.grpc.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.transport.ConnectionLimiter;
import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.runtime.internal.transport.PeerAddresses;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Each connection is one long call. Its answers are the refusals. */
public final class GrpcEndpoint implements Transport {
    private static final String KEY = "grpc";

    /** What Rust's gRPC library takes in one message, less the envelope. */
    private static final int RUSTS_FRAME_BYTES = (4 << 20) - 64;

    private final IpListener listener;
    private final Duration grace;
    private final Outboxes outboxes = new Outboxes();
    private final Set<InboundCall> accepted = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Running running;

    private record Running(GrpcServer grpc, Receiver receiver) {}

    public GrpcEndpoint(IpListener listener, Duration grace) {
        this.listener = listener;
        this.grace = grace;
    }

    @Override
    public String key() {
        return KEY;
    }

    @Override
    public byte[] start(Receiver receiver) throws IOException {
        if (running != null) {
            throw new IllegalStateException("a transport serves one node");
        }
        GrpcConnectionLimiter limiter = new GrpcConnectionLimiter(new ConnectionLimiter(receiver, false));
        GrpcServer grpc = new GrpcServer(
                KEY,
                listener,
                limiter::admit,
                server -> server.addStreamTracerFactory(limiter)
                        .maxInboundMessageSize(receiver.maxFrameBytes() + FramedData.MAX_BYTES - Frame.MAX_BYTES),
                (call, headers) -> new InboundCall(call, receiver, accepted).begin());
        running = new Running(grpc, receiver);
        return grpc.listen(listener);
    }

    @Override
    public boolean canReach(byte[] entry) {
        return PeerAddresses.canDial(KEY, entry);
    }

    @Override
    public int maxFrameBytes(byte[] entry) {
        return RUSTS_FRAME_BYTES;
    }

    @Override
    public Connection connect(byte[] entry, Consumer<IOException> onClosed) {
        Running now = requireNonNull(running);
        EventLoop loop = now.grpc().nextLoop();
        return outboxes.open(
                loop,
                onClosed,
                () -> PeerAddresses.resolve(KEY, entry),
                (outbox, remote) -> new OutboundCall(outbox, remote, loop, now.receiver()).begin());
    }

    @Override
    public void shutdown() throws InterruptedException {
        Running now = running;
        if (now != null) {
            Deadline deadline = Deadline.after(grace);
            now.grpc().stopListening();
            outboxes.finish(deadline);
            accepted.forEach(InboundCall::finish);
            now.grpc().awaitCalls(deadline);
            outboxes.close();
            now.grpc().stop();
        }
    }
}
