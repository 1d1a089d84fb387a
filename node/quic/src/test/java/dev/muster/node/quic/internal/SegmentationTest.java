package dev.muster.node.quic.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.node.runtime.internal.transport.EventLoops;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.unix.IntegerUnixChannelOption;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(value = OS.LINUX, architectures = "amd64")
class SegmentationTest {
    /** SO_NO_CHECK. Linux refuses to cut up a write of a socket that has it, as it does for a device that computes no checksums. */
    private static final IntegerUnixChannelOption NO_CHECKSUMS = new IntegerUnixChannelOption("SO_NO_CHECK", 1, 11);

    @Test
    void itStopsOnceTheKernelRefuses() throws Exception {
        EventLoopGroup loops = EventLoops.start("test", true);
        try (DatagramSocket peer = new DatagramSocket(0, InetAddress.getLoopbackAddress())) {
            InetSocketAddress to = (InetSocketAddress) peer.getLocalSocketAddress();
            Segmentation segmentation = new Segmentation();
            Channel socket =
                    UdpSockets.of(loops, segmentation).connect(to).sync().channel();
            Callable<Integer> segmentsAfterAWrite = () -> {
                socket.writeAndFlush(
                                segmentation.newPacket(Unpooled.directBuffer().writeZero(300), 100, to))
                        .await();
                return socket.eventLoop().submit(segmentation::maxNumSegments).get();
            };
            assertThat(segmentsAfterAWrite.call()).isGreaterThan(1);
            DatagramPacket first = new DatagramPacket(new byte[300], 300);
            peer.receive(first);
            assertThat(first.getLength()).isEqualTo(100);

            socket.config().setOption(NO_CHECKSUMS, 1);
            assertThat(segmentsAfterAWrite.call()).isZero();
            assertThat(socket.isActive()).isTrue();
        } finally {
            EventLoops.stop(loops);
        }
    }
}
