package dev.muster.node.runtime.internal.socket;

import dev.muster.discovery.internal.Text;
import dev.muster.node.runtime.internal.transport.FrameAssembler;
import dev.muster.node.runtime.internal.transport.Framing;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.DecoderException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one connection's frames. Bytes that are no frame end that connection, with one line in the log. */
public final class FrameReader extends ChannelInboundHandlerAdapter implements Transport.Source {
    private static final Logger LOG = LoggerFactory.getLogger(FrameReader.class);

    private final Channel channel;
    private final Transport.Receiver receiver;
    private final boolean accepted;
    private final FrameAssembler frames = new FrameAssembler();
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
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf in = (ByteBuf) message;
        try {
            for (Frame frame; failure == null && (frame = frames.next(in)) != null; ) {
                receiver.received(frame, this);
            }
        } catch (IOException | RuntimeException e) {
            exceptionCaught(context, new DecoderException(e));
        } finally {
            in.release();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        if (frames.isMidFrame()) {
            exceptionCaught(context, new DecoderException(new IOException("it ended in the middle of a frame")));
        }
        open = false;
        context.fireChannelInactive();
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
