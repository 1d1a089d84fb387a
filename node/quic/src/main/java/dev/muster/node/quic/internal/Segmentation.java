package dev.muster.node.quic.internal;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.unix.SegmentedDatagramPacket;
import io.netty.handler.codec.quic.SegmentedDatagramPacketAllocator;
import java.net.InetSocketAddress;

/**
 * Hands a socket many packets at once, for the kernel to cut apart (GSO). Some devices and paths refuse that, so it stops at the first
 * such write that fails, and QUIC sends what was lost again. Used only on the socket's loop.
 */
final class Segmentation extends ChannelOutboundHandlerAdapter implements SegmentedDatagramPacketAllocator {
    /** So many packets fit the 64 KiB of one write. */
    private static final int MAX_SEGMENTS = 48;

    private boolean works = EpollDatagramChannel.isSegmentedDatagramPacketSupported();

    @Override
    public int maxNumSegments() {
        return works ? MAX_SEGMENTS : 0;
    }

    @Override
    public DatagramPacket newPacket(ByteBuf packets, int segmentBytes, InetSocketAddress to) {
        return new SegmentedDatagramPacket(packets, segmentBytes, to);
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        var unused = context.write(
                message,
                message instanceof SegmentedDatagramPacket
                        ? promise.unvoid().addListener(write -> works &= write.isSuccess())
                        : promise);
    }
}
