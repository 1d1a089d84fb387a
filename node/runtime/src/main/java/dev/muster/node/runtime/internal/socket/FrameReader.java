package dev.muster.node.runtime.internal.socket;

import dev.muster.discovery.internal.Text;
import dev.muster.node.runtime.internal.transport.Framing;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.codec.DecoderException;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one connection's frames. Bytes that are no frame end that connection, with one line in the log. */
public final class FrameReader extends ByteToMessageDecoder implements Transport.Source {
    private static final Logger LOG = LoggerFactory.getLogger(FrameReader.class);

    private final Channel channel;
    private final Transport.Receiver receiver;
    private final boolean accepted;
    private volatile boolean open = true;
    private @Nullable Throwable failure;
    private int pauses;

    public FrameReader(Channel channel, Transport.Receiver receiver, boolean accepted) {
        this.channel = channel;
        this.receiver = receiver;
        this.accepted = accepted;
    }

    /** What broke the connection, if it did not simply end. Ask on its loop. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws IOException {
        if (failure != null) {
            in.skipBytes(in.readableBytes());
            return;
        }
        for (Frame frame = Framing.read(in); frame != null; frame = Framing.read(in)) {
            receiver.received(frame, this);
        }
    }

    @Override
    protected void decodeLast(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws IOException {
        if (in.isReadable() && failure == null) {
            throw new IOException("it ended in the middle of a frame");
        }
    }

    /** Netty's own version asks for another read when no message went down the pipeline, which would undo a pause. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        discardSomeReadBytes();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) throws Exception {
        try {
            super.channelInactive(context);
        } finally {
            open = false;
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (failure == null) {
            failure = cause instanceof DecoderException && cause.getCause() != null ? cause.getCause() : cause;
            if (cause instanceof IOException) {
                LOG.debug("The connection with {} broke", this, cause);
            } else {
                LOG.warn("Closed the connection with {}: {}", this, Text.quote(Text.describe(failure)));
            }
            var unused = context.close();
        }
    }

    /** A sender that does not read its refusals is not read either. */
    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        adjustReading(0);
        context.fireChannelWritabilityChanged();
    }

    @Override
    public void refuse(Frame echo) {
        SocketTransport.onLoop(channel, () -> {
            ByteBuf bytes = channel.alloc().ioBuffer(Framing.PREAMBLE_BYTES + (int) echo.size());
            var unused = channel.writeAndFlush(Framing.write(bytes, echo));
        });
    }

    @Override
    public void pause() {
        SocketTransport.onLoop(channel, () -> adjustReading(1));
    }

    @Override
    public void resume() {
        SocketTransport.onLoop(channel, () -> adjustReading(-1));
    }

    private void adjustReading(int morePauses) {
        pauses += morePauses;
        channel.config().setAutoRead(pauses <= 0 && (!accepted || channel.isWritable()));
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    @Override
    public String toString() {
        return String.valueOf(channel.remoteAddress());
    }
}
