package dev.muster.node.quic.internal;

import static java.util.Objects.requireNonNull;

import dev.muster.node.runtime.internal.socket.FrameReader;
import dev.muster.node.runtime.internal.socket.FrameWriter;
import dev.muster.node.runtime.internal.transport.FrameFormat;
import dev.muster.node.runtime.internal.transport.Outbox;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.spi.Transport;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.quic.QuicChannel;
import io.netty.handler.codec.quic.QuicChannelBootstrap;
import io.netty.handler.codec.quic.QuicChannelOption;
import io.netty.handler.codec.quic.QuicClientCodecBuilder;
import io.netty.handler.codec.quic.QuicSslEngine;
import io.netty.handler.codec.quic.QuicStreamChannel;
import io.netty.handler.codec.quic.QuicStreamType;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.PortUnreachableException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One outbound connection, on a UDP socket of its own. That socket is connected, so a port that has closed is reported. */
final class OutboundConnection extends ChannelInboundHandlerAdapter implements Outbox.Sink {
    private final Outbox outbox;
    private final InetSocketAddress remote;
    private final Transport.Receiver receiver;
    private @Nullable Channel socket;
    private @Nullable QuicChannel connection;
    private @Nullable FrameWriter writer;
    private boolean aborted;

    OutboundConnection(Outbox outbox, InetSocketAddress remote, Transport.Receiver receiver) {
        this.outbox = outbox;
        this.remote = remote;
        this.receiver = receiver;
    }

    /** On the loop, like all that follows. */
    void begin(EventLoop loop, Function<QuicChannel, QuicSslEngine> engines) {
        if (outbox.dialling(this)) {
            ChannelHandler codec = QuicEndpoint.configure(new QuicClientCodecBuilder())
                    .sslEngineProvider(engines)
                    .build();
            ChannelFuture opening = UdpSockets.of(loop, codec).connect(remote);
            socket = opening.channel();
            then(opening, opened -> handshake(opening.channel()));
        }
    }

    private <T> void then(io.netty.util.concurrent.Future<T> step, Consumer<T> next) {
        step.addListener(done -> {
            if (!step.isSuccess()) {
                failed(step.cause());
            } else if (!aborted) {
                next.accept(step.getNow());
            }
        });
    }

    void failed(Throwable cause) {
        outbox.dialFailed(this, cause);
    }

    private void handshake(Channel udp) {
        Segmentation segmentation = new Segmentation();
        udp.pipeline().addFirst(segmentation).addLast(this);
        QuicChannelBootstrap bootstrap = QuicChannel.newBootstrap(udp)
                .handler(new KeepAlives(true))
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) Outboxes.CONNECT_TIMEOUT.toMillis())
                .option(ChannelOption.ALLOCATOR, PooledByteBufAllocator.DEFAULT)
                .option(QuicChannelOption.SEGMENTED_DATAGRAM_PACKET_ALLOCATOR, segmentation)
                .remoteAddress(remote);
        then(bootstrap.connect(), quic -> {
            connection = quic;
            then(quic.createStream(QuicStreamType.BIDIRECTIONAL, null), this::opened);
        });
    }

    private void opened(QuicStreamChannel stream) {
        stream.config().setAllocator(PooledByteBufAllocator.DEFAULT);
        FrameReader reader = new FrameReader(stream, FrameFormat.STANDARD, receiver, null);
        writer = new FrameWriter(outbox, stream, FrameFormat.STANDARD);
        stream.pipeline()
                .addLast(
                        reader,
                        writer,
                        new EndOfStreamHandler(
                                () -> outbox.endLater(new IOException("the connection to it was lost"))));
        writer.opened(reader);
    }

    /** The socket's errors. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        failed(cause instanceof PortUnreachableException ? new IOException("nothing listens there", cause) : cause);
    }

    @Override
    public boolean isWritable() {
        return requireNonNull(writer).isWritable();
    }

    @Override
    public void write(List<Transport.Outgoing> batch, int bytes) {
        requireNonNull(writer).write(batch, bytes);
    }

    @Override
    public void finish() {
        requireNonNull(writer).finish();
    }

    @Override
    public void abort() {
        aborted = true;
        Channel udp = socket;
        if (udp == null || !udp.isRegistered() || udp.eventLoop().isShutdown()) {
            return;
        }
        ChannelFuture told =
                connection == null ? udp.newSucceededFuture() : connection.close(true, 0, Unpooled.EMPTY_BUFFER);
        told.addListener(closed -> {
            var unused = udp.close();
        });
    }
}
