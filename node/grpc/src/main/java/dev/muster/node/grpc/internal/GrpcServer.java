package dev.muster.node.grpc.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.runtime.internal.transport.EventLoops;
import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.runtime.internal.transport.Outboxes;
import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** A server and its event loops, on which calls are also made. Every callback runs on those loops. */
final class GrpcServer {
    private static final int MAX_CALLS_PER_CONNECTION = 1024;

    /** With this a call is ready only when all that it was given has been written to the socket. */
    private static final CallOptions UNBUFFERED = CallOptions.DEFAULT.withOnReadyThreshold(1);

    private final EventLoopGroup loops;
    private final Server server;

    /** {@code onAccepted} and {@code limiting} add the bounds of one kind of transport. */
    GrpcServer(
            String key,
            IpListener listener,
            Consumer<Channel> onAccepted,
            UnaryOperator<NettyServerBuilder> limiting,
            ServerCallHandler<FramedData, FramedData> handler) {
        loops = EventLoops.start(key, false);
        server = limiting.apply(NettyServerBuilder.forAddress(listener.bind())
                        .channelFactory(() -> newListener(onAccepted))
                        .bossEventLoopGroup(loops)
                        .workerEventLoopGroup(loops)
                        .directExecutor()
                        .maxInboundMessageSize(FramedData.MAX_BYTES)
                        .maxConcurrentCallsPerConnection(MAX_CALLS_PER_CONNECTION)
                        .addService(ServerServiceDefinition.builder(requireNonNull(FramedData.METHOD.getServiceName()))
                                .addMethod(FramedData.METHOD, handler)
                                .build()))
                .build();
    }

    /** gRPC has no hook for a connection, so this one sees each ahead of gRPC's own handlers. */
    private static ServerChannel newListener(Consumer<Channel> onAccepted) {
        ServerChannel listener = new NioServerSocketChannel();
        listener.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object accepted) {
                ((Channel) accepted).pipeline().addLast(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline().addFirst(new PrefaceCheck());
                        onAccepted.accept(channel);
                    }
                });
                context.fireChannelRead(accepted);
            }
        });
        return listener;
    }

    /** Returns the entry. */
    byte[] listen(IpListener listener) throws IOException {
        try {
            server.start();
        } catch (IOException e) {
            throw listener.cannotListen(requireNonNullElse(e.getCause(), e));
        }
        return listener.entry("grpc", server.getPort());
    }

    EventLoop nextLoop() {
        return loops.next();
    }

    /** One connection, for one call. gRPC is given the name apart, as it cannot derive an authority from one with an underscore. */
    static ManagedChannel channel(InetSocketAddress remote, EventLoop loop) {
        InetSocketAddress unnamed = new InetSocketAddress(remote.getAddress().getHostAddress(), remote.getPort());
        return NettyChannelBuilder.forAddress(unnamed)
                .overrideAuthority(Hosts.address(Hosts.certificateName(remote.getHostString()), remote.getPort()))
                .channelType(NioSocketChannel.class)
                .eventLoopGroup(loop)
                .withOption(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) Outboxes.CONNECT_TIMEOUT.toMillis())
                .usePlaintext()
                .directExecutor()
                .disableRetry()
                .maxInboundMessageSize(FramedData.MAX_BYTES)
                .build();
    }

    static ClientCall<FramedData, FramedData> call(ManagedChannel channel) {
        return channel.newCall(FramedData.METHOD, UNBUFFERED);
    }

    static String describe(Status status) {
        Throwable cause = status.getCause();
        return cause != null
                ? Text.describe(cause)
                : Text.escape(status.getCode() + " " + requireNonNullElse(status.getDescription(), ""))
                        .strip();
    }

    /** Calls that are open go on. */
    void stopListening() {
        server.shutdown();
    }

    void awaitCalls(Deadline deadline) throws InterruptedException {
        server.awaitTermination(deadline.remaining().toNanos(), NANOSECONDS);
    }

    void stop() throws InterruptedException {
        server.shutdownNow().awaitTermination(Outboxes.CLOSE_TIMEOUT.toNanos(), NANOSECONDS);
        EventLoops.stop(loops);
    }
}
