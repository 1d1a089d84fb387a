package dev.muster.hub.server.internal.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpRequestDecoder;
import java.util.List;

/** Decodes one request at a time. Requests that are pipelined behind it stay as bytes, and no more are read meanwhile. */
final class RequestDecoder extends HttpRequestDecoder {
    /** A head of the shortest possible headers takes this many times its size once it is decoded. */
    private static final int HEAD_EXPANSION = 32;

    private static final int FREE_HEAD_BYTES = 256;

    private boolean paused;
    private boolean inHead = true;
    private int headBytes;

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws Exception {
        if (!paused) {
            int before = in.readerIndex();
            super.decode(context, in, out);
            headBytes += inHead ? in.readerIndex() - before : 0;
            inHead &= out.isEmpty();
        }
    }

    /** When it is paused it must not ask for more bytes, as a decoder does that has had too few. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) throws Exception {
        if (paused && hasUndecodedBytes()) {
            context.channel().config().setAutoRead(false);
            context.fireChannelReadComplete();
        } else {
            super.channelReadComplete(context);
        }
    }

    /** Call at the end of each request. */
    void pause() {
        paused = true;
    }

    /** Goes on to the next request. If it {@link #hasUndecodedBytes()}, this must not be called while it is decoding. */
    void resume(Channel channel) {
        paused = false;
        inHead = true;
        headBytes = 0;
        if (hasUndecodedBytes()) {
            channel.config().setAutoRead(true);
            ChannelHandlerContext context = channel.pipeline().context(this);
            try {
                channelRead(context, Unpooled.EMPTY_BUFFER);
                channelReadComplete(context);
            } catch (Exception e) {
                context.fireExceptionCaught(e);
            }
        }
    }

    boolean hasUndecodedBytes() {
        return actualReadableBytes() > 0;
    }

    boolean isInMidHead() {
        return !paused && inHead && (headBytes > 0 || hasUndecodedBytes());
    }

    /** The size of the latest head, so far. */
    int headBytes() {
        return headBytes;
    }

    /** What it holds of requests that it has yet to hand on. */
    long heldBytes() {
        long head = inHead && headBytes > FREE_HEAD_BYTES ? (long) HEAD_EXPANSION * headBytes : 0;
        return head + (hasUndecodedBytes() ? internalBuffer().capacity() : 0);
    }
}
