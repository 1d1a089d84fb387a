package dev.muster.hub.server.internal.http;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequestDecoder;
import java.util.List;

/** Decodes one request at a time. Requests that are pipelined behind it stay as bytes, and no more are read meanwhile. */
final class RequestDecoder extends HttpRequestDecoder {
    /** The shortest possible headers, or trailers, take this many times their size once they are decoded. */
    private static final int HEADER_EXPANSION = 32;

    private static final int USUAL_HEAD_BYTES = 1024;

    private boolean paused;
    private boolean inHead = true;

    /** What it has consumed since it last handed something on. */
    private int pendingBytes;

    private int headBytes;
    private int longestBytes;

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws Exception {
        if (!paused) {
            int before = in.readerIndex();
            super.decode(context, in, out);
            pendingBytes += in.readerIndex() - before;
            boolean isBody = !inHead
                    && !out.isEmpty()
                    && out.getLast() instanceof HttpContent content
                    && content.content().isReadable();
            longestBytes = isBody ? longestBytes : Math.max(longestBytes, pendingBytes);
            if (!out.isEmpty()) {
                headBytes = inHead ? pendingBytes : headBytes;
                inHead = false;
                pendingBytes = 0;
            }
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
        return !paused && inHead && (pendingBytes > 0 || hasUndecodedBytes());
    }

    /** The size of the latest head. */
    int headBytes() {
        return headBytes;
    }

    /** What it holds of requests that it has yet to hand on. A long head leaves a buffer of its size behind, and maybe a token. */
    long heldBytes() {
        long undecoded = hasUndecodedBytes() ? internalBuffer().capacity() : 0;
        return undecoded + (long) HEADER_EXPANSION * pendingBytes + 2L * Math.max(0, longestBytes - USUAL_HEAD_BYTES);
    }
}
