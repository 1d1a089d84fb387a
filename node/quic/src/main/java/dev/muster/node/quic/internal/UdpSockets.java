package dev.muster.node.quic.internal;

import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.socket.nio.NioDatagramChannel;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** UDP sockets, which on Linux move many packets in each system call. */
final class UdpSockets {
    static final boolean EPOLL = Epoll.isAvailable();

    private static final Logger LOG = LoggerFactory.getLogger(UdpSockets.class);
    private static final int RECEIVE_BUFFER_BYTES = 4 << 20;
    private static final int LARGEST_DATAGRAM_BYTES = 64 * 1024;

    private UdpSockets() {}

    static Bootstrap of(EventLoopGroup loops, ChannelHandler codec) {
        return new Bootstrap()
                .group(loops)
                .channel(EPOLL ? EpollDatagramChannel.class : NioDatagramChannel.class)
                .option(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .option(ChannelOption.SO_RCVBUF, RECEIVE_BUFFER_BYTES)
                .handler(codec);
    }

    /** A connection's frames run one way, so only a listener reads much. It lets the kernel join packets (GRO), from Linux 5.0. */
    static void joinPackets(Channel listener) {
        if (listener instanceof EpollDatagramChannel socket) {
            try {
                socket.config()
                        .setRecvByteBufAllocator(
                                new FixedRecvByteBufAllocator(LARGEST_DATAGRAM_BYTES).maxMessagesPerRead(16))
                        .setUdpGro(true);
            } catch (ChannelException olderKernel) {
                LOG.debug("The kernel cannot join packets", olderKernel);
            }
        }
    }
}
