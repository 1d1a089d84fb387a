package dev.muster.node.quic.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.quic.QuicDatagramExtensionEvent;
import java.util.concurrent.Future;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends and discards a connection's keep-alives, which are datagrams. It also takes the errors that the close reports anyway. */
final class KeepAlives extends ChannelInboundHandlerAdapter {
    private static final Logger LOG = LoggerFactory.getLogger(KeepAlives.class);

    /** It is short, because a peer that has died is noticed only when something is sent to it. */
    private static final long INTERVAL_MILLIS = 1000;

    private final boolean sends;

    KeepAlives(boolean sends) {
        this.sends = sends;
    }

    /** Rust takes no datagrams, and sends keep-alives of its own. Writing one to it would close the connection. */
    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (sends && event instanceof QuicDatagramExtensionEvent) {
            Runnable send = () -> {
                var unused = context.writeAndFlush(Unpooled.wrappedBuffer(new byte[1]));
            };
            Future<?> sending =
                    context.executor().scheduleWithFixedDelay(send, INTERVAL_MILLIS, INTERVAL_MILLIS, MILLISECONDS);
            context.channel().closeFuture().addListener(closed -> sending.cancel(false));
        }
        context.fireUserEventTriggered(event);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof ByteBuf datagram) {
            datagram.release();
        } else {
            context.fireChannelRead(message);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        LOG.debug("A QUIC connection failed", cause);
    }
}
