package dev.muster.node.quic.internal;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.ChannelInputShutdownReadComplete;

/** Acts once the peer's half of a stream has been read to its end. */
final class EndOfStreamHandler extends ChannelInboundHandlerAdapter {
    private final Runnable action;

    EndOfStreamHandler(Runnable action) {
        this.action = action;
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof ChannelInputShutdownReadComplete) {
            action.run();
        }
    }
}
