package dev.muster.node.runtime.internal.socket;

import dev.muster.discovery.internal.text.Text;
import dev.muster.node.runtime.internal.transport.FrameFormat;
import dev.muster.node.runtime.internal.transport.Framing;
import dev.muster.node.runtime.internal.transport.Outbox;
import dev.muster.node.spi.Transport;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import java.io.IOException;
import java.util.List;

/** Packs each of an {@link Outbox}'s batches into one buffer, and so one system call. */
public final class FrameWriter extends ChannelInboundHandlerAdapter implements Outbox.Sink {
    private final Outbox outbox;
    private final Channel channel;
    private final FrameFormat format;
    private boolean broken;

    public FrameWriter(Outbox outbox, Channel channel, FrameFormat format) {
        this.outbox = outbox;
        this.channel = channel;
        this.format = format;
    }

    /** On the loop, once the channel can carry frames. Its close then ends the outbox. */
    public void opened(FrameReader reader) {
        channel.closeFuture().addListener(closed -> {
            Throwable cause = reader.failure();
            outbox.end(new IOException(
                    "the connection to it was lost" + (cause == null ? "" : ": " + Text.describe(cause)), cause));
        });
        outbox.connected();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (channel.isWritable()) {
            outbox.wake();
        }
    }

    @Override
    public boolean isWritable() {
        return !broken && channel.isWritable();
    }

    @Override
    public void write(List<Transport.Outgoing> batch, int bytes) {
        ByteBuf buffer;
        try {
            buffer = channel.alloc()
                    .ioBuffer(bytes + batch.size() * (format.maxOverheadBytes() - Framing.PREAMBLE_BYTES));
        } catch (OutOfMemoryError full) {
            fail(batch, full);
            return;
        }
        batch.forEach(outgoing -> format.write(buffer, outgoing.frame()));
        channel.writeAndFlush(buffer).addListener(write -> {
            if (write.isSuccess()) {
                batch.forEach(Transport.Outgoing::written);
            } else {
                fail(batch, write.cause());
            }
        });
    }

    /** Nothing more is written, since it would arrive after a gap. */
    private void fail(List<Transport.Outgoing> batch, Throwable why) {
        IOException cause = new IOException("the connection broke: " + Text.describe(why), why);
        broken = true;
        outbox.endLater(cause);
        batch.forEach(outgoing -> outgoing.failed(cause));
    }

    @Override
    public void finish() {
        SocketTransport.halfClose(channel);
    }

    @Override
    public void abort() {
        if (channel.isRegistered() && !channel.eventLoop().isShutdown()) {
            var unused = channel.close();
        }
    }
}
