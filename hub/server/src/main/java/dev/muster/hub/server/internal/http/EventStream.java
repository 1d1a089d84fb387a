package dev.muster.hub.server.internal.http;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.limits.Client;
import java.util.concurrent.Executor;
import java.util.function.Consumer;

/** An open answer of server-sent events. Apart from {@link #loop()} and {@link #client()}, it is used only on that loop. */
public final class EventStream {
    private static final byte[] COMMENT = ":\n\n".getBytes(US_ASCII);
    private static final byte[] COMMENT_AS_CHUNK = "3\r\n:\n\n\r\n".getBytes(US_ASCII);

    final Sender sender;
    final Access.Need need;
    final String namespace;
    private final Connection connection;
    private final boolean chunked;
    private final boolean keepAlive;
    private final Consumer<EventStream> release;
    private Runnable onDrain = () -> {};
    private Runnable onClose = () -> {};
    private long heldBytes;
    private boolean closed;
    private boolean endedByHub;

    EventStream(
            Connection connection,
            Sender sender,
            Access.Need need,
            String namespace,
            boolean chunked,
            boolean keepAlive,
            Consumer<EventStream> release) {
        this.connection = connection;
        this.sender = sender;
        this.need = need;
        this.namespace = namespace;
        this.chunked = chunked;
        this.keepAlive = keepAlive;
        this.release = release;
    }

    /** Runs tasks in the order given, and never inside the call. There is one object for each event loop. */
    public Executor loop() {
        return connection.listener.readsTakeTurns ? connection.loop.inSlices : connection.loop;
    }

    public Client client() {
        return sender.client();
    }

    /** Sets what runs when a stalled reader has caught up, and once when the stream is over. */
    public void listen(Runnable onDrain, Runnable onClose) {
        this.onDrain = onDrain;
        this.onClose = onClose;
    }

    /** Whether the reader is behind. Whoever writes must then hold back, or the stream would be cut off. */
    public boolean isStalled() {
        return closed || connection.outbox.isBackedUp();
    }

    /** Notes that so many more bytes, or fewer, are held back for a stalled reader. */
    public void held(long bytes) {
        heldBytes += bytes;
        connection.recount();
    }

    long heldBytes() {
        return heldBytes;
    }

    /** Sends whole events. */
    public void write(Body frames) {
        if (!closed) {
            connection.outbox.write(frames, chunked);
        }
    }

    /** This also goes ahead of a large event that waits for its turn, so that the reader does not take the hub for dead. */
    void sendKeepAlive() {
        if (!closed && connection.isWritable()) {
            connection.outbox.writeAhead(chunked ? COMMENT_AS_CHUNK : COMMENT);
        }
    }

    void drained() {
        onDrain.run();
    }

    public void end() {
        if (!closed) {
            endedByHub = true;
            closed();
            if (chunked) {
                connection.outbox.write(Exchange.LAST_CHUNK, false);
            }
            connection.finished(!keepAlive);
        }
    }

    /** As {@link #end}, but cuts off a reader that would keep the connection open by not reading. */
    void endNow() {
        if (!closed && isStalled()) {
            endedByHub = true;
            connection.outbox.reset();
        }
        end();
    }

    public boolean wasEndedByHub() {
        return endedByHub;
    }

    void closed() {
        if (!closed) {
            closed = true;
            release.accept(this);
            onClose.run();
        }
    }
}
