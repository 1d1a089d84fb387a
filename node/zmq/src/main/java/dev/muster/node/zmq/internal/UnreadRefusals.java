package dev.muster.node.zmq.internal;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;

/**
 * Drops the refusals that a connection has no room for. Rust never reads them, and a node would otherwise stop reading that peer
 * for good, once enough had piled up.
 */
final class UnreadRefusals extends ChannelOutboundHandlerAdapter {
    /** More than Netty counts for a write beside its bytes. */
    private static final int MARGIN_BYTES = 1024;

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        if (message instanceof ByteBuf refusal
                && refusal.isReadable()
                && refusal.readableBytes() + MARGIN_BYTES > context.channel().bytesBeforeUnwritable()) {
            refusal.release();
            promise.trySuccess();
        } else {
            var unused = context.write(message, promise);
        }
    }
}
