package dev.muster.node.runtime.internal.socket;

import dev.muster.discovery.internal.Tasks;
import dev.muster.discovery.internal.Text;
import dev.muster.node.spi.Transport;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.EventLoop;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An outbound connection. Any thread queues frames; the loop packs all that are waiting into one buffer and one system
 * call. It claims a frame only while the socket takes more, so that the rest are known not to have left.
 */
final class FrameWriter extends ChannelInboundHandlerAdapter implements Transport.Connection {
    private static final int BATCH_BYTES = 64 * 1024;
    private static final int BATCHES_PER_TURN = 16;

    /** Completes when the connection has ended and every frame is accounted for. */
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private final EventLoop loop;
    private final Consumer<IOException> onClosed;
    private final Queue<Transport.Outgoing> queue = new ConcurrentLinkedQueue<>();
    private final AtomicBoolean scheduled = new AtomicBoolean();
    private volatile @Nullable IOException end;
    private @Nullable Channel channel;
    private boolean ready;
    private boolean finishing;

    FrameWriter(EventLoop loop, Consumer<IOException> onClosed) {
        this.loop = loop;
        this.onClosed = onClosed;
    }

    @Override
    public void send(Transport.Outgoing outgoing) {
        queue.add(outgoing);
        IOException cause = end;
        if (cause != null) {
            failQueued(cause);
        } else if (!scheduled.get() && scheduled.compareAndSet(false, true)) {
            later(this::write);
        }
    }

    @Override
    public void close() {
        later(() -> end(new IOException("the connection was closed here")));
    }

    /** Writes what is queued, once any dial is done, and then half-closes. */
    void finish() {
        later(() -> {
            finishing = true;
            write();
        });
    }

    void later(Runnable task) {
        try {
            loop.execute(task);
        } catch (RejectedExecutionException stopped) {
            Tasks.start("muster-close", () -> end(new IOException("this node has shut down")));
        }
    }

    /** On the loop. Returns false if the connection was closed before its dial could begin. */
    boolean dialling(Channel socket) {
        channel = socket;
        return end == null;
    }

    /** On the loop. */
    void connected() {
        ready = true;
        write();
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (context.channel().isWritable()) {
            later(this::write);
        }
    }

    private void write() {
        scheduled.set(false);
        Channel socket = channel;
        if (!ready || socket == null || end != null) {
            return;
        }
        for (int turn = 0; turn < BATCHES_PER_TURN && !queue.isEmpty() && socket.isWritable(); turn++) {
            writeBatch(socket);
        }
        if (queue.isEmpty() && finishing) {
            ready = false;
            SocketTransport.halfClose(socket);
        } else if (!queue.isEmpty() && socket.isWritable() && scheduled.compareAndSet(false, true)) {
            later(this::write);
        }
    }

    private void writeBatch(Channel socket) {
        List<Transport.Outgoing> batch = new ArrayList<>();
        int bytes = 0;
        for (Transport.Outgoing next; bytes < BATCH_BYTES && (next = queue.poll()) != null; ) {
            if (next.claim()) {
                batch.add(next);
                bytes += Framing.PREAMBLE_BYTES + (int) next.frame().size();
            } else {
                next.failed(new IOException("the frame was recalled"));
            }
        }
        ByteBuf buffer =
                batch.isEmpty() ? Unpooled.EMPTY_BUFFER : socket.alloc().ioBuffer(bytes);
        batch.forEach(outgoing -> Framing.write(buffer, outgoing.frame()));
        socket.writeAndFlush(buffer).addListener(write -> {
            if (write.isSuccess()) {
                batch.forEach(Transport.Outgoing::written);
            } else {
                IOException cause =
                        new IOException("the connection broke: " + Text.describe(write.cause()), write.cause());
                later(() -> end(cause));
                batch.forEach(outgoing -> outgoing.failed(cause));
            }
        });
    }

    /** On the loop, or once it has stopped. The node hears first, so that what it sends again takes a new connection. */
    void end(IOException cause) {
        if (end != null) {
            return;
        }
        onClosed.accept(cause);
        end = cause;
        if (channel != null && channel.isRegistered() && !loop.isShutdown()) {
            var unused = channel.close();
        }
        failQueued(cause);
        ended.complete(true);
    }

    private void failQueued(IOException cause) {
        for (Transport.Outgoing next = queue.poll(); next != null; next = queue.poll()) {
            next.failed(cause);
        }
    }
}
