package dev.muster.frontends.xds.internal;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.discovery.internal.net.ServerAddress;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.TlsMode;
import dev.muster.hub.server.internal.frontend.Frontend;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import io.envoyproxy.envoy.service.discovery.v3.AggregatedDiscoveryServiceGrpc;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryRequest;
import io.envoyproxy.envoy.service.discovery.v3.DiscoveryResponse;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyServerBuilder;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.util.concurrent.DefaultEventExecutorGroup;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.EventExecutorGroup;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.net.ssl.SSLException;

/** Serves the aggregated discovery service, state of the world, over gRPC. */
final class XdsServer implements Frontend {
    private static final int MAX_REQUEST_BYTES = 1024 * 1024;
    private static final int MAX_STREAMS_PER_CONNECTION = 1024;
    private static final int TICKS_PER_REVIEW = 10;

    private final FrontendHub hub;
    private final ListenerConfig listener;
    private final Resources resources;
    private final Set<AdsStream> streams = ConcurrentHashMap.newKeySet();
    private final EventLoopGroup sockets;
    private final EventExecutorGroup loops;
    private final Server server;
    private int ticks;

    XdsServer(FrontendHub hub, ListenerConfig listener) throws InterruptedException {
        this.hub = hub;
        this.listener = listener;
        this.resources =
                new Resources(hub.catalog(), hub.reads(), new HostAddresses(hub.clock(), ServerAddress::resolve));
        int cores = Runtime.getRuntime().availableProcessors();
        sockets = new MultiThreadIoEventLoopGroup(
                cores, new DefaultThreadFactory("muster-hub-xds-io", true), NioIoHandler.newFactory());
        loops = new DefaultEventExecutorGroup(cores, new DefaultThreadFactory("muster-hub-xds", true));
        try {
            server = builder().build().start();
        } catch (IOException e) {
            stopThreads();
            throw listener.failed(requireNonNullElse(e.getCause(), e));
        }
    }

    private NettyServerBuilder builder() throws SSLException {
        NettyServerBuilder builder = NettyServerBuilder.forAddress(
                        new InetSocketAddress(Hosts.literal(listener.address()).orElseThrow(), listener.port()))
                .bossEventLoopGroup(sockets)
                .workerEventLoopGroup(sockets)
                .channelFactory(this::listeningChannel)
                .directExecutor()
                .maxInboundMessageSize(MAX_REQUEST_BYTES)
                .maxConcurrentCallsPerConnection(MAX_STREAMS_PER_CONNECTION)
                .maxRstFramesPerWindow(MAX_STREAMS_PER_CONNECTION, 60)
                .handshakeTimeout(10, SECONDS)
                .maxConnectionIdle(1, MINUTES)
                .keepAliveTime(30, SECONDS)
                .permitKeepAliveTime(1, SECONDS)
                .permitKeepAliveWithoutCalls(true)
                .addService(ServerServiceDefinition.builder(AggregatedDiscoveryServiceGrpc.SERVICE_NAME)
                        .addMethod(AggregatedDiscoveryServiceGrpc.getStreamAggregatedResourcesMethod(), this::open)
                        .build());
        return listener.isTls() ? builder.sslContext(tls()) : builder;
    }

    private ServerChannel listeningChannel() {
        ServerChannel channel = new NioServerSocketChannel();
        channel.pipeline().addLast(hub.http().connectionLimiter());
        return channel;
    }

    private SslContext tls() throws SSLException {
        SslContextBuilder tls = SslContextBuilder.forServer(
                        requireNonNull(listener.tls().keys()))
                .protocols("TLSv1.3");
        if (listener.mode().asksForCertificate()) {
            tls.trustManager(requireNonNull(listener.tls().trust()))
                    .clientAuth(listener.mode() == TlsMode.REQUIRED ? ClientAuth.REQUIRE : ClientAuth.OPTIONAL);
        }
        return GrpcSslContexts.configure(tls, SslProvider.JDK).build();
    }

    private ServerCall.Listener<DiscoveryRequest> open(
            ServerCall<DiscoveryRequest, DiscoveryResponse> call, Metadata headers) {
        AdsStream stream = new AdsStream(
                hub,
                resources,
                loops.next(),
                call,
                XdsClient.of(hub.access(), listener, call, headers),
                streams::remove);
        streams.add(stream);
        return stream.start();
    }

    @Override
    public InetSocketAddress address() {
        return (InetSocketAddress) server.getListenSockets().getFirst();
    }

    @Override
    public void tick(boolean leads) {
        if (resources.tick() || ++ticks % TICKS_PER_REVIEW == 0) {
            streams.forEach(AdsStream::review);
        }
    }

    @Override
    public void stop() throws InterruptedException {
        server.shutdown();
        streams.forEach(AdsStream::review);
        if (!server.awaitTermination(1, SECONDS)) {
            server.shutdownNow().awaitTermination(1, SECONDS);
        }
        stopThreads();
    }

    private void stopThreads() throws InterruptedException {
        sockets.shutdownGracefully(0, 1, SECONDS).await(2, SECONDS);
        loops.shutdownGracefully(0, 1, SECONDS).await(2, SECONDS);
    }
}
