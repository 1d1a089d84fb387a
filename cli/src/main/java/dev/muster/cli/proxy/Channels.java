package dev.muster.cli.proxy;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundInvoker;
import io.netty.handler.ssl.SslHandler;
import java.util.concurrent.Future;

/** The ways in which a connection ends. */
@SuppressWarnings("FutureReturnValueIgnored") // Nothing waits for a close, and nothing can be done if one fails.
final class Channels {
    /** A peer that reads nothing must not keep its connection for ever. */
    private static final long FLUSH_SECONDS = 60;

    private Channels() {}

    /** Closes so that the peer sees an error, and does not take what it has read for the whole. */
    static void reset(Channel channel) {
        channel.eventLoop().execute(() -> {
            if (channel.isOpen()) {
                channel.config().setOption(ChannelOption.SO_LINGER, 0);
                channel.close();
            }
        });
    }

    static void closeWhenWritten(Channel channel) {
        whenWritten(channel, channel::close);
        closeAfter(channel, FLUSH_SECONDS);
    }

    static void whenWritten(Channel channel, Runnable action) {
        // From the head of the pipeline, since an HTTP encoder takes no bare bytes.
        ChannelHandlerContext first = channel.pipeline().firstContext();
        ChannelOutboundInvoker out = first == null || first.handler() instanceof SslHandler ? channel : first;
        out.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(written -> action.run());
    }

    static void closeAfter(Channel channel, long seconds) {
        if (channel.isOpen()) {
            Future<?> timer = channel.eventLoop().schedule(() -> channel.close(), seconds, SECONDS);
            channel.closeFuture().addListener(closed -> timer.cancel(false));
        }
    }
}
