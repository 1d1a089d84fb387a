package dev.muster.node.runtime.internal.socket;

import static java.util.Objects.requireNonNull;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.runtime.internal.transport.ConnectionLimiter;
import dev.muster.node.runtime.internal.transport.EventLoops;
import dev.muster.node.runtime.internal.transport.IpListener;
import dev.muster.node.runtime.internal.transport.Outbox;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.spi.Transport;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.PooledByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.ServerChannel;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.channel.socket.DuplexChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A transport over any kind of stream socket: listening, dialling, and a teardown that loses nothing queued. */
public final class SocketTransport implements Transport {

    private static final Logger LOG = LoggerFactory.getLogger(SocketTransport.class);

    private static final int LONGEST_READ_BYTES = 512 * 1024;
    private static final WriteBufferWaterMark WATER_MARK = new WriteBufferWaterMark(128 * 1024, 256 * 1024);

    private final SocketKind kind;
    private final Duration grace;
    private final boolean epoll = Epoll.isAvailable();
    private final Outboxes outboxes = new Outboxes();
    private final ChannelGroup accepted = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE, true);
    private volatile @Nullable Running running;
    private volatile @Nullable Channel listener;

    private record Running(EventLoopGroup loops, Receiver receiver) {}

    public SocketTransport(SocketKind kind, Duration grace) {
        this.kind = kind;
        this.grace = grace;
    }

    @Override
    public String key() {
        return kind.key();
    }

    @Override
    public byte[] start(Receiver receiver) throws IOException {
        if (running != null) {
            throw new IllegalStateException("a transport serves one node");
        }
        EventLoopGroup loops = EventLoops.start(key(), epoll);
        running = new Running(loops, receiver);
        SocketAddress address = kind.bindAddress(epoll);
        ConnectionLimiter limiter = new ConnectionLimiter(receiver, kind.isSecure());
        ChannelFactory<ServerChannel> factory = () -> kind.newListener(epoll);
        ChannelFuture bound = new ServerBootstrap()
                .group(loops)
                .channelFactory(factory)
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        prepare(
                                channel,
                                kind.handshake(null),
                                new FrameReader(channel, kind.format(), receiver, limiter.admit(channel)));
                        accepted.add(channel);
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            throw IpListener.cannotListen(address, bound.cause());
        }
        listener = bound.channel();
        return kind.entry(bound.channel().localAddress());
    }

    private static void prepare(Channel channel, @Nullable Handshake handshake, FrameReader reader) {
        // Netty's default allocator frees and zeroes a chunk every few large frames.
        channel.config()
                .setAllocator(PooledByteBufAllocator.DEFAULT)
                .setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(512, 2048, LONGEST_READ_BYTES))
                .setWriteBufferWaterMark(WATER_MARK);
        if (channel instanceof SocketChannel tcp) {
            // Without this, a peer whose machine has vanished would hold its connection for ever.
            tcp.config().setKeepAlive(true);
        }
        if (handshake != null) {
            channel.pipeline().addLast(handshake.handler());
        }
        channel.pipeline().addLast(reader);
    }

    @Override
    public boolean canReach(byte[] entry) {
        return kind.canReach(entry);
    }

    @Override
    public Connection connect(byte[] entry, Consumer<IOException> onClosed) {
        Running now = requireNonNull(running);
        EventLoop loop = now.loops().next();
        return outboxes.open(
                loop,
                onClosed,
                () -> kind.resolve(entry, epoll),
                (outbox, remote) -> dial(outbox, loop, remote, now.receiver()));
    }

    private void dial(Outbox outbox, EventLoop loop, SocketAddress remote, Receiver receiver) {
        Handshake handshake = kind.handshake(remote);
        Channel socket = kind.newSocket(epoll);
        FrameReader reader = new FrameReader(socket, kind.format(), receiver, null);
        prepare(socket, handshake, reader);
        FrameWriter writer = new FrameWriter(outbox, socket, kind.format());
        socket.pipeline().addLast(writer);
        socket.config().setConnectTimeoutMillis((int) Outboxes.CONNECT_TIMEOUT.toMillis());
        loop.register(socket).addListener(registered -> {
            if (!outbox.dialling(writer)) {
                return;
            }
            socket.connect(remote).addListener(connected -> {
                if (!connected.isSuccess()) {
                    outbox.dialFailed(writer, connected.cause());
                } else if (handshake == null) {
                    writer.opened(reader);
                } else {
                    handshake.done().addListener(done -> {
                        if (!done.isSuccess()) {
                            outbox.dialFailed(writer, done.cause());
                            return;
                        }
                        try {
                            kind.checkHost(socket, remote);
                            writer.opened(reader);
                        } catch (IOException misnamed) {
                            // Frames may have come with the end of the handshake.
                            socket.pipeline().remove(reader);
                            outbox.dialFailed(writer, misnamed);
                        }
                    });
                }
            });
        });
    }

    /**
     * Replies go out before the accepted connections end, since a peer takes that end as the loss of this node. Each socket
     * is half-closed and read to its end: closing one with unread bytes would reset it, and discard what it had yet to send.
     */
    @Override
    public void shutdown() throws InterruptedException {

        Running now = running;
        if (now == null) {
            return;
        }
        Deadline deadline = Deadline.after(grace);
        Channel bound = listener;
        if (bound != null && !bound.close().await(Outboxes.CLOSE_TIMEOUT.toMillis())) {
            LOG.warn("The {} listener is slow to close: is an inline handler blocking its thread?", key());
        }
        outboxes.finish(deadline);
        accepted.forEach(channel -> onLoop(channel, () -> halfClose(channel)));
        accepted.newCloseFuture().await(deadline.remaining().toMillis());

        var unused = accepted.close();
        outboxes.close();
        EventLoops.stop(now.loops());
        try {
            if (bound != null) {
                kind.closed();
            }
        } catch (IOException e) {
            LOG.warn("Could not tidy up after the {} listener: {}", key(), Text.describe(e));
        }
    }

    /** Shuts the output down once all that was written has left. */
    public static void halfClose(Channel channel) {
        channel.writeAndFlush(Unpooled.EMPTY_BUFFER).addListener(flushed -> {
            var unused = ((DuplexChannel) channel).shutdownOutput();
        });
    }

    /** Runs at once if this is the channel's loop, and not at all if that has stopped. */
    public static void onLoop(Channel channel, Runnable task) {
        try {
            if (channel.eventLoop().inEventLoop()) {
                task.run();
            } else {
                channel.eventLoop().execute(task);
            }
        } catch (RejectedExecutionException stopped) {
            LOG.debug("The transport has stopped", stopped);
        }
    }
}
