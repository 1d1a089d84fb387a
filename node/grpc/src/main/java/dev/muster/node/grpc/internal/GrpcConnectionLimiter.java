package dev.muster.node.grpc.internal;

import dev.muster.node.runtime.internal.transport.ConnectionLimiter;
import io.grpc.Attributes;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.netty.channel.Channel;
import java.net.SocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Puts a gRPC server's connections under an {@link ConnectionLimiter}. gRPC bounds neither their number nor the messages that it is
 * gathering, and shows those only to a tracer. All of a connection's events come on its loop.
 */
final class GrpcConnectionLimiter extends ServerStreamTracer.Factory {
    private final ConnectionLimiter limiter;
    private final Map<Ends, Connection> connections = new ConcurrentHashMap<>();

    private record Ends(
            @Nullable SocketAddress local, @Nullable SocketAddress remote) {}

    private static final class Connection {
        private final ConnectionLimiter.Accepted accepted;
        private long unfinishedBytes;

        Connection(ConnectionLimiter.Accepted accepted) {
            this.accepted = accepted;
        }
    }

    GrpcConnectionLimiter(ConnectionLimiter limiter) {
        this.limiter = limiter;
    }

    void admit(Channel channel) {
        Ends ends = new Ends(channel.localAddress(), channel.remoteAddress());
        Connection connection = new Connection(limiter.admit(channel));
        connections.put(ends, connection);
        channel.closeFuture().addListener(closed -> connections.remove(ends, connection));
    }

    @Override
    public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
        return new Meter();
    }

    private final class Meter extends ServerStreamTracer {
        private @Nullable Connection connection;
        private long gathered;

        @Override
        public void serverCallStarted(ServerCallInfo<?, ?> call) {
            Attributes attributes = call.getAttributes();
            connection = connections.get(new Ends(
                    attributes.get(io.grpc.Grpc.TRANSPORT_ATTR_LOCAL_ADDR),
                    attributes.get(io.grpc.Grpc.TRANSPORT_ATTR_REMOTE_ADDR)));
        }

        @Override
        public void inboundWireSize(long bytes) {
            changed(bytes, false);
        }

        @Override
        public void inboundMessageRead(int number, long wireSize, long uncompressedSize) {
            changed(-gathered, true);
        }

        @Override
        public void streamClosed(Status status) {
            changed(-gathered, false);
        }

        private void changed(long bytes, boolean completedMessage) {
            gathered += bytes;
            if (connection != null) {
                connection.unfinishedBytes += bytes;
                connection.accepted.read(completedMessage, connection.unfinishedBytes);
            }
        }
    }
}
