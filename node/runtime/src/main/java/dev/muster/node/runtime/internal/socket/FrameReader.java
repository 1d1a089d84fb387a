package dev.muster.node.runtime.internal.socket;

import dev.muster.discovery.internal.text.LogThrottle;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.runtime.internal.transport.ConnectionLimiter;
import dev.muster.node.runtime.internal.transport.FrameFormat;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.DecoderException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Reads one connection's frames. Bytes that are no frame end that connection, with one line in the log. A pause takes effect
 * at the next frame, since one read can hold thousands, and epoll reads on to the end once the peer has closed.
 */
public final class FrameReader extends ChannelInboundHandlerAdapter implements Transport.Source {
    private static final Logger LOG = LoggerFactory.getLogger(FrameReader.class);
    private static final LogThrottle CLOSES = new LogThrottle();
    private static final int REFUSAL_OVERHEAD_BYTES = 256;

    private final Channel channel;
    private final FrameFormat format;
    private final Transport.Receiver receiver;
    private final ConnectionLimiter.@Nullable Accepted accepted;

    /** What was read during a pause. It is on the heap, since the loop may stop before it is delivered. */
    private final Deque<ByteBuf> undelivered = new ArrayDeque<>(0);

    /** Null once no more frames will be delivered. */
    private volatile FrameFormat.@Nullable Decoder frames;

    private @Nullable Throwable failure;
    private long undeliveredBytes;
    private long unsentRefusalBytes;
    private int pauses;
    private boolean delivering;
    private boolean inactive;

    /** @param accepted null for a connection that this node dialled */
    public FrameReader(
            Channel channel,
            FrameFormat format,
            Transport.Receiver receiver,
            ConnectionLimiter.@Nullable Accepted accepted) {
        this.channel = channel;
        this.format = format;
        this.receiver = receiver;
        this.accepted = accepted;
        this.frames = format.newDecoder(receiver.maxFrameBytes());
    }

    /** What broke the connection, if it did not simply end. Ask on its loop. */
    @Nullable
    Throwable failure() {
        return failure;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        if (accepted != null) {
            accepted.whenEvicted(this::discard);
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        ByteBuf in = (ByteBuf) message;
        try {
            boolean delivered = undelivered.isEmpty() && deliver(in);
            if (in.isReadable() && isOpen()) {
                undeliveredBytes += in.readableBytes();
                undelivered.add(Unpooled.wrappedBuffer(ByteBufUtil.getBytes(in)));
            }
            account(delivered);
        } finally {
            in.release();
        }
    }

    /** Returns whether a frame was delivered. */
    private boolean deliver(ByteBuf in) {
        FrameFormat.Decoder decoder = frames;
        if (decoder == null) {
            return false;
        }
        boolean delivered = false;
        delivering = true;
        try {
            for (Frame frame; pauses <= 0 && (frame = decoder.next(in)) != null; delivered = true) {
                receiver.received(frame, this);
            }
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            discard();
            close(e, true);
        } finally {
            delivering = false;
        }
        return delivered;
    }

    private void discard() {
        frames = null;
        undelivered.clear();
    }

    private void account(boolean delivered) {
        FrameFormat.Decoder decoder = frames;
        if (accepted != null) {
            accepted.read(delivered, decoder == null ? 0 : decoder.heldBytes() + undeliveredBytes + unsentRefusalBytes);
        }
    }

    /** Delivers what a pause held back, and then the end of the connection. */
    private void catchUp() {
        if (delivering) {
            return;
        }
        boolean delivered = false;
        while (pauses <= 0 && !undelivered.isEmpty()) {
            ByteBuf next = undelivered.element();
            delivered |= deliver(next);
            if (!next.isReadable()) {
                undelivered.poll();
                undeliveredBytes -= next.capacity();
            }
        }
        FrameFormat.Decoder decoder = frames;
        if (inactive && undelivered.isEmpty() && decoder != null) {
            frames = null;
            if (decoder.isMidFrame()) {
                close(new IOException("it ended in the middle of a frame"), true);
            }
        }
        account(delivered);
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        inactive = true;
        catchUp();
        context.fireChannelInactive();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        close(
                cause instanceof DecoderException && cause.getCause() != null ? cause.getCause() : cause,
                !(cause instanceof IOException));
    }

    private void close(Throwable cause, boolean isUnusual) {
        if (failure == null) {
            failure = cause;
            String why = Text.describe(cause);
            Level level = isUnusual && (accepted == null || accepted.isNewProblem(why)) ? CLOSES.level() : Level.DEBUG;
            LOG.atLevel(level).log("Closed the connection with {}: {}", this, Text.quote(why));
            var unused = channel.close();
            if (accepted != null) {
                // Closing a QUIC stream leaves its connection open.
                accepted.close();
            }
        }
    }

    /** A sender that does not read its refusals is not read either. */
    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        adjustReading();
        context.fireChannelWritabilityChanged();
    }

    @Override
    public void refuse(Frame echo) {
        SocketTransport.onLoop(channel, () -> {
            ByteBuf bytes = channel.alloc().ioBuffer(format.maxOverheadBytes() + (int) echo.size());
            format.write(bytes, echo);
            // Refusals that the sender does not read hold direct memory, so they count as this connection's bytes.
            long cost = REFUSAL_OVERHEAD_BYTES + echo.size();
            unsentRefusalBytes += cost;
            channel.writeAndFlush(bytes).addListener(ended -> {
                unsentRefusalBytes -= cost;
                account(false);
            });
        });
    }

    @Override
    public void pause() {
        SocketTransport.onLoop(channel, () -> {
            pauses++;
            adjustReading();
        });
    }

    @Override
    public void resume() {
        SocketTransport.onLoop(channel, () -> {
            pauses--;
            catchUp();
            adjustReading();
        });
    }

    private void adjustReading() {
        channel.config().setAutoRead(pauses <= 0 && (accepted == null || channel.isWritable()));
    }

    @Override
    public boolean isOpen() {
        return frames != null;
    }

    @Override
    public void close() {
        SocketTransport.onLoop(channel, () -> {
            var unused = channel.close();
        });
    }

    @Override
    public String toString() {
        return String.valueOf(channel.remoteAddress());
    }
}
