package dev.muster.node.ucx.internal;

import dev.muster.node.runtime.internal.transport.Framing;
import dev.muster.node.runtime.internal.transport.Outbox;
import dev.muster.node.runtime.internal.transport.Outboxes;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** A connection to a Muster peer, which sends its batches in segments as the peer gives credit. */
final class WindowedConnection extends DialledConnection {
    private static final int SEGMENT_BYTES = 64 * 1024;

    private final UcxEntry self;
    private final Transport.Receiver receiver;
    private final Transport.Source source = new Outboxes.ReturnPath();
    private final Deque<PendingWrite> unsent = new ArrayDeque<>();
    private final Set<PendingWrite> unended = new LinkedHashSet<>();
    private long sent;
    private long credited;
    private boolean finishing;
    private boolean closed;

    private static final class PendingWrite {
        private final List<Transport.Outgoing> frames;
        private final ByteBuf bytes;

        PendingWrite(List<Transport.Outgoing> frames, int length) {
            this.frames = frames;
            this.bytes = ByteBufAllocator.DEFAULT.directBuffer(length);
            frames.forEach(outgoing -> Framing.write(bytes, outgoing.frame()));
        }
    }

    WindowedConnection(Link link, long number, Outbox outbox, UcxEntry self, Transport.Receiver receiver) {
        super(link, number, outbox);
        this.self = self;
        this.receiver = receiver;
    }

    @Override
    void greet() {
        ByteBuf entry = Worker.direct(ByteBuffer.wrap(self.encode()));
        link.send(Signal.OPEN, number, link.peer.incarnation(), entry, failure -> {});
    }

    void heard(Signal signal, long value, ByteBuf data) {
        if (signal == Signal.REFUSAL) {
            receiver.received(new Frame(Frame.Type.SHUTTING_DOWN, ByteBufUtil.getBytes(data), new byte[0]), source);
        } else if (signal == Signal.RESET) {
            closed = true;
            outbox.end(new IOException("it closed the connection"));
        } else if (!answered()) {
            credited = Math.clamp(value, credited, sent);
            flush();
            outbox.wake();
        }
    }

    private int room() {
        return (int) (credited + Signal.WINDOW_BYTES - sent);
    }

    @Override
    public boolean isWritable() {
        return unsent.isEmpty() && room() > 0;
    }

    @Override
    public void write(List<Transport.Outgoing> frames, int bytes) {
        PendingWrite batch;
        try {
            batch = new PendingWrite(frames, bytes);
        } catch (OutOfMemoryError full) {
            IOException cause = new IOException("the JVM has no direct memory left", full);
            outbox.end(cause);
            end(frames, cause);
            return;
        }
        unsent.add(batch);
        unended.add(batch);
        flush();
    }

    private void flush() {
        while (!unsent.isEmpty() && room() > 0) {
            PendingWrite batch = unsent.element();
            int count = Math.min(batch.bytes.readableBytes(), Math.min(room(), SEGMENT_BYTES));
            ByteBuf segment = batch.bytes.readRetainedSlice(count);
            boolean isLast = !batch.bytes.isReadable();
            if (isLast) {
                unsent.remove().bytes.release();
            }
            sent += count;
            link.send(Signal.DATA, number, sent - count, segment, failure -> {
                if (isLast && unended.remove(batch)) {
                    end(batch.frames, failure);
                    closeIfFinished();
                }
            });
        }
    }

    @Override
    public void finish() {
        finishing = true;
        closeIfFinished();
    }

    private void closeIfFinished() {
        if (finishing && unended.isEmpty()) {
            close();
        }
    }

    private void close() {
        if (!closed) {
            closed = true;
            link.send(Signal.CLOSE, number, 0);
        }
    }

    @Override
    public void abort() {
        if (link.dialled.remove(number) != null) {
            close();
        }
        unsent.forEach(batch -> batch.bytes.release());
        unsent.clear();
        List<PendingWrite> cut = List.copyOf(unended);
        unended.clear();
        cut.forEach(batch -> end(batch.frames, new IOException("the connection ended before the frame had left")));
    }
}
