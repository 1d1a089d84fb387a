package dev.muster.frontends.dns.internal;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.discovery.internal.net.Hosts;
import dev.muster.hub.server.internal.config.ListenerConfig;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.frontend.Frontend;
import dev.muster.hub.server.internal.frontend.FrontendHub;
import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.LengthFieldBasedFrameDecoder;
import io.netty.handler.codec.LengthFieldPrepender;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries queries and answers over UDP and TCP, on one port. */
final class DnsServer implements Frontend {
    private static final Logger LOG = LoggerFactory.getLogger(DnsServer.class);
    private static final int MAX_QUERY_BYTES = 2048;
    private static final int IDLE_SECONDS = 30;
    private static final int RECEIVE_BUFFER_BYTES = 1024 * 1024;
    private static final int TRIES_FOR_ANY_PORT = 16;

    private final Responder responder;
    private final AmplificationLimit amplification;
    private final EventLoopGroup loops;
    private final InetSocketAddress address;

    DnsServer(FrontendHub hub, ListenerConfig listener, Responder responder) throws InterruptedException {
        this.responder = responder;
        this.amplification =
                new AmplificationLimit(hub.settings().get(Setting.DNS_MAX_EXCESS_KIB) * 1024L, hub.clock());
        loops = new MultiThreadIoEventLoopGroup(
                2, new DefaultThreadFactory("muster-hub-dns", true), NioIoHandler.newFactory());
        try {
            address = bind(hub, listener, listener.port() == 0 ? TRIES_FOR_ANY_PORT : 1);
        } catch (RuntimeException | InterruptedException e) {
            stop();
            throw e;
        }
    }

    /** A port that the system chose for TCP may be taken for UDP. */
    private InetSocketAddress bind(FrontendHub hub, ListenerConfig listener, int tries) throws InterruptedException {
        ChannelFuture tcp = new ServerBootstrap()
                .group(loops)
                .channel(NioServerSocketChannel.class)
                .option(ChannelOption.SO_REUSEADDR, true)
                .handler(hub.http().connectionLimiter())
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline()
                                .addLast(
                                        new LengthFieldBasedFrameDecoder(MAX_QUERY_BYTES, 0, 2, 0, 2),
                                        new ReadTimeoutHandler(IDLE_SECONDS),
                                        new LengthFieldPrepender(2),
                                        new OverTcp());
                    }
                })
                .bind(Hosts.literal(listener.address()).orElseThrow(), listener.port())
                .await();
        if (!tcp.isSuccess()) {
            throw listener.failed(tcp.cause());
        }
        ChannelFuture udp = new Bootstrap()
                .group(loops)
                .channel(NioDatagramChannel.class)
                .option(ChannelOption.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
                .option(
                        ChannelOption.RECVBUF_ALLOCATOR,
                        new FixedRecvByteBufAllocator(MAX_QUERY_BYTES).maxMessagesPerRead(64))
                .handler(new OverUdp())
                .bind(tcp.channel().localAddress())
                .await();
        if (udp.isSuccess()) {
            return (InetSocketAddress) udp.channel().localAddress();
        }
        tcp.channel().close().await();
        if (tries == 1) {
            throw listener.failed(udp.cause());
        }
        return bind(hub, listener, tries - 1);
    }

    private final class OverUdp extends SimpleChannelInboundHandler<DatagramPacket> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, DatagramPacket packet) {
            InetSocketAddress source = packet.sender();
            byte[] query = ByteBufUtil.getBytes(packet.content());
            responder.answer(query, source.getAddress(), false, answer -> {
                if (context.channel().isWritable()) {
                    byte[] allowed = amplification.allows(source.getAddress(), answer.length - query.length)
                            ? answer
                            : Responder.truncated(query);
                    var unused = context.writeAndFlush(
                            new DatagramPacket(Unpooled.wrappedBuffer(allowed), source), context.voidPromise());
                }
            });
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
            LOG.debug("A DNS datagram failed", failure);
        }
    }

    private final class OverTcp extends SimpleChannelInboundHandler<ByteBuf> {
        @Override
        protected void channelRead0(ChannelHandlerContext context, ByteBuf frame) {
            InetAddress source = ((InetSocketAddress) context.channel().remoteAddress()).getAddress();
            responder.answer(ByteBufUtil.getBytes(frame), source, true, answer -> {
                // A client that asks faster than it reads is cut off, so that no answers pile up.
                var unused = context.channel().isWritable()
                        ? context.writeAndFlush(Unpooled.wrappedBuffer(answer))
                        : context.close();
            });
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable failure) {
            LOG.debug("A DNS connection failed", failure);
            var unused = context.close();
        }
    }

    @Override
    public InetSocketAddress address() {
        return address;
    }

    @Override
    public void stop() throws InterruptedException {
        loops.shutdownGracefully(0, 1, SECONDS).await(2, SECONDS);
    }
}
