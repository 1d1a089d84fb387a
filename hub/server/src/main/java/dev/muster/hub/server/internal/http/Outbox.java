package dev.muster.hub.server.internal.http;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.server.internal.limits.Client;
import dev.muster.hub.server.internal.limits.Quota;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelOutboundBuffer;
import io.netty.channel.WriteBufferWaterMark;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What one connection has yet to send. Bodies wait here as references, and are copied out a piece at a time while the socket
 * takes them. All that the connection holds is counted against its client, and it is cut off if that does not fit. Used only on
 * the connection's event loop.
 */
final class Outbox {
    static final int PIECE_BYTES = 16 * 1024;

    /** Above the high mark the channel is not writable, so at most three pieces wait in it. */
    static final WriteBufferWaterMark WATER_MARK = new WriteBufferWaterMark(PIECE_BYTES, 2 * PIECE_BYTES);

    static final int MAX_BUFFERED_BYTES = 3 * PIECE_BYTES;

    private static final Logger LOG = LoggerFactory.getLogger(Outbox.class);
    private static final int PIECES_PER_TURN = 4;

    private final Channel channel;
    private final Loop loop;
    private final Runnable onDrained;
    private final Deque<Transfer> queue = new ArrayDeque<>(1);
    private Client client;
    private long otherBytes;
    private long countedBytes;
    private int stalledSweeps;
    private boolean hasTransfer;
    private boolean awaitsTurn;

    /** @param onDrained runs, in the client's turn, when it has stopped being {@linkplain #isBackedUp() backed up} */
    Outbox(Channel channel, Loop loop, Client client, Runnable onDrained) {
        this.channel = channel;
        this.loop = loop;
        this.client = client;
        this.onDrained = onDrained;
    }

    /** Call only while no body is queued. */
    void setClient(Client next) {
        loop.unread.release(client, countedBytes);
        loop.unread.add(next, countedBytes);
        client = next;
    }

    /** Whether the reader is behind, so that whoever writes should hold back. */
    boolean isBackedUp() {
        return !queue.isEmpty() || !channel.isWritable();
    }

    /** Sends a few bytes ahead of the bodies that have not begun. Does nothing if one has. */
    void writeAhead(byte[] bytes) {
        if (channel.isActive() && (queue.isEmpty() || !queue.getFirst().hasBegun())) {
            send(channel.alloc().ioBuffer(bytes.length).writeBytes(bytes));
            recount();
        }
    }

    /** @param chunked whether each piece is framed as an HTTP chunk */
    void write(Body body, boolean chunked) {
        if (channel.isActive()) {
            queue.add(new Transfer(body, chunked));
            if (queue.size() == 1) {
                writePieces();
            }
            recount();
        }
    }

    private void writePieces() {
        for (int pieces = 0; !queue.isEmpty() && channel.isWritable() && mayBegin(queue.getFirst()); pieces++) {
            if (pieces == PIECES_PER_TURN) {
                awaitTurn();
                return;
            }
            ByteBuf piece = queue.getFirst().nextPiece(channel.alloc());
            if (queue.getFirst().isDone()) {
                finishFirst();
            }
            send(piece);
        }
    }

    /** A failure goes to the connection's exception handler. */
    private void send(ByteBuf bytes) {
        var unused = channel.writeAndFlush(bytes, channel.voidPromise());
    }

    private boolean mayBegin(Transfer transfer) {
        hasTransfer = hasTransfer || (transfer.isLarge() && loop.transfers.tryAcquire(client, 1));
        return hasTransfer || !transfer.isLarge();
    }

    private void finishFirst() {
        queue.remove().close();
        if (hasTransfer) {
            hasTransfer = false;
            loop.transfers.release(client, 1);
        }
    }

    /** The socket has taken what waited for it. */
    void writable() {
        stalledSweeps = 0;
        awaitTurn();
    }

    private void awaitTurn() {
        if (!awaitsTurn) {
            awaitsTurn = true;
            loop.inTurn(client, this::takeTurn);
        }
    }

    private void takeTurn() {
        awaitsTurn = false;
        try {
            writePieces();
        } catch (RuntimeException | Error e) {
            channel.pipeline().fireExceptionCaught(e);
        }
        recount();
        if (!isBackedUp()) {
            onDrained.run();
        }
    }

    /** Counts what else the connection holds, such as the changes that are merged for a slow watcher. */
    void setOtherBytes(long bytes) {
        if (bytes != otherBytes) {
            otherBytes = bytes;
            recount();
        }
    }

    /** Counts a body that is about to be written, if it fits. */
    boolean tryReserve(Body body) {
        return tryCount(countedBytes + body.retainedBytesEach());
    }

    private long unsentBytes() {
        ChannelOutboundBuffer unsent = channel.unsafe().outboundBuffer();
        return unsent == null ? 0 : unsent.totalPendingWriteBytes();
    }

    private void recount() {
        long bytes = unsentBytes() + otherBytes;
        for (Transfer transfer : queue) {
            bytes += transfer.retainedBytes();
        }
        if (!tryCount(bytes)) {
            cutOff();
        } else if (hasBacklog()) {
            loop.addBacklogged(this);
        }
    }

    /** A closed connection counts as nothing, whatever is still written to it. */
    private boolean tryCount(long wanted) {
        long bytes = channel.isActive() ? wanted : 0;
        boolean fits = bytes == countedBytes || loop.unread.tryGrow(client, countedBytes, bytes);
        countedBytes = fits ? bytes : countedBytes;
        return fits;
    }

    boolean hasBacklog() {
        return countedBytes > 0 || !queue.isEmpty();
    }

    /** Call once in each sweep. */
    void countSweep() {
        stalledSweeps = unsentBytes() == 0 ? 0 : stalledSweeps + 1;
    }

    /** For how many sweeps its socket has taken nothing. */
    int stalledSweeps() {
        return stalledSweeps;
    }

    /** Cuts it off if it holds what is scarce. */
    void giveWay(boolean evenIfClientHoldsLittle) {
        Predicate<Quota> isOwed = quota -> quota.isScarce() && (evenIfClientHoldsLittle || !quota.holdsLittle(client));
        if (channel.isActive() && (isOwed.test(loop.unread) || (hasTransfer && isOwed.test(loop.transfers)))) {
            cutOff();
        }
    }

    /** Counts again, since a body retains more as its service moves on, and starts a body that was waiting for a transfer. */
    void retry() {
        recount();
        if (!hasTransfer && !queue.isEmpty() && channel.isWritable() && mayBegin(queue.getFirst())) {
            awaitTurn();
        }
    }

    private void cutOff() {
        LOG.atLevel(loop.warnings.level())
                .log("Cutting off {}: {}", channel.remoteAddress(), Text.describe(loop.unread.refusal()));
        reset();
    }

    /** Closes at once, and drops what is unsent. An orderly close would wait for the reader. */
    void reset() {
        if (channel.isOpen()) {
            channel.config().setOption(ChannelOption.SO_LINGER, 0);
            // From the first handler, so that TLS does not try to say goodbye.
            var unused = channel.pipeline().firstContext().close();
        }
        closed();
    }

    void closed() {
        while (!queue.isEmpty()) {
            finishFirst();
        }
        otherBytes = 0;
        tryCount(0);
    }
}
