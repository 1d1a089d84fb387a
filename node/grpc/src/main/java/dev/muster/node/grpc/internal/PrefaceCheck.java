package dev.muster.node.grpc.internal;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;

/**
 * Closes a connection that does not begin as HTTP/2 does, before gRPC reads it. gRPC would log a stack trace for each, and a
 * health probe makes one every few seconds.
 */
final class PrefaceCheck extends ChannelInboundHandlerAdapter {
    private static final byte[] PREFACE = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".getBytes(US_ASCII);

    private int matched;

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf in = (ByteBuf) message;
        for (int at = in.readerIndex(); at < in.writerIndex() && matched < PREFACE.length; at++, matched++) {
            if (in.getByte(at) != PREFACE[matched]) {
                in.release();
                var unused = context.close();
                return;
            }
        }
        context.fireChannelRead(in);
        if (matched == PREFACE.length) {
            context.pipeline().remove(this);
        }
    }
}
