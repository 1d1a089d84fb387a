package dev.muster.node.runtime.internal.transport;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import io.netty.channel.embedded.EmbeddedChannel;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConnectionLimiterTest {
    private record Receiver(int maxConnections, long maxPartialFrameBytes) implements Transport.Receiver {
        @Override
        public void received(Frame frame, Transport.Source source) {}
    }

    private static List<EmbeddedChannel> connect(ConnectionLimiter limiter, String host, int count, boolean speaks) {
        List<EmbeddedChannel> channels =
                Stream.generate(EmbeddedChannel::new).limit(count).toList();
        channels.forEach(channel -> limiter.admit(channel, InetSocketAddress.createUnresolved(host, 1))
                .read(speaks, 0));
        return channels;
    }

    private static long open(List<EmbeddedChannel> channels) {
        channels.forEach(EmbeddedChannel::runPendingTasks);
        return channels.stream().filter(EmbeddedChannel::isOpen).count();
    }

    @Test
    void anEighthOfTheConnectionsMayBeInTheirHandshake() {
        ConnectionLimiter limiter = new ConnectionLimiter(new Receiver(800, 1 << 20), true);

        assertThat(open(connect(limiter, "fleet", 110, false))).isEqualTo(100);
    }

    @Test
    void aHostThatHasSpentItsPortionClosesNoConnectionWhosePlaceItCannotHave() {
        ConnectionLimiter limiter = new ConnectionLimiter(new Receiver(64, 1 << 20), false);
        assertThat(open(connect(limiter, "greedy", 58, true))).isEqualTo(58);
        List<EmbeddedChannel> others = connect(limiter, "other", 2, false);

        assertThat(open(connect(limiter, "greedy", 1, true))).isZero();
        assertThat(open(others)).isEqualTo(2);
    }

    @Test
    void anotherHostsSilentConnectionsMakeWayForMoreThanAPortion() {
        ConnectionLimiter limiter = new ConnectionLimiter(new Receiver(64, 1 << 20), false);
        List<EmbeddedChannel> idle = connect(limiter, "idle", 58, false);

        assertThat(open(connect(limiter, "busy", 12, true))).isEqualTo(12);
        assertThat(open(idle)).isEqualTo(48);
    }
}
