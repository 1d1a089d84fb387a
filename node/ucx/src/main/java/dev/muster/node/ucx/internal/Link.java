package dev.muster.node.ucx.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.transport.Outboxes;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.UcxException;
import org.openucx.jucx.ucp.UcpEndpoint;
import org.openucx.jucx.ucp.UcpEndpointParams;

/**
 * The UCP endpoint to one peer, which all connections to and from it share. UCX pairs it with the peer's endpoint to this
 * node, and closing one breaks the other, so it lasts until either side leaves or fails.
 */
final class Link {
    /** A lane reads its part of an address by its own idea of the length. */
    private static final int ADDRESS_PADDING = 256;

    final UcxEntry peer;
    final UcpEndpoint endpoint;

    /** Rises with each new link to this peer. UCX does not tell a peer that its endpoint has lost its pair, so this does. */
    final long round;

    /** What this node dialled, and what the peer did, each by the dialler's number for it. */
    final Map<Long, DialledConnection> dialled = new HashMap<>();

    final Map<Long, AcceptedConnection> accepted = new HashMap<>();

    /** Completes when it carries nothing more. */
    final CompletableFuture<Boolean> ended = new CompletableFuture<>();

    private final Worker worker;
    private @Nullable Deadline lingering;
    private int sending;
    private boolean closed;

    Link(Worker worker, ProgressThread progress, UcxEntry peer, long round) throws IOException {
        this.round = round;
        this.worker = worker;
        this.peer = peer;
        ByteBuf address = Worker.direct(ByteBuffer.wrap(peer.address())).writeZero(ADDRESS_PADDING);
        try {
            this.endpoint = worker.ucp.newEndpoint(new UcpEndpointParams()
                    .setUcpAddress(address.nioBuffer())
                    .setPeerErrorHandlingMode()
                    .setErrorHandler((failed, status, message) ->
                            progress.defer(() -> fail(new IOException("the connection to it was lost: " + message)))));
        } catch (UcxException e) {
            throw new IOException("cannot connect by UCX: " + e.getMessage(), e);
        } finally {
            address.release();
        }
    }

    boolean isOpen() {
        return !ended.isDone();
    }

    /** Takes over {@code data}. A failure to send ends the link, since what follows would arrive with a gap before it. */
    void send(int id, byte[] header, ByteBuf data, boolean namesSender, Worker.Completion completion) {
        if (!isOpen()) {
            data.release();
            completion.accept(new IOException("the connection to it was lost"));
            return;
        }
        sending++;
        worker.send(endpoint, id, header, data, namesSender, failure -> {
            sending--;
            if (failure != null) {
                fail(failure);
            }
            completion.accept(failure);
        });
    }

    void send(Signal signal, long connection, long value, ByteBuf data, Worker.Completion completion) {
        send(Signal.ID, signal.header(worker.self.incarnation(), round, connection, value), data, false, completion);
    }

    void send(Signal signal, long connection, long value) {
        send(signal, connection, value, Unpooled.EMPTY_BUFFER, failure -> {});
    }

    /** Ends every connection, and leaves the endpoint a moment to send what it holds. */
    void end(IOException cause) {
        if (ended.complete(true)) {
            lingering = Deadline.after(Outboxes.CLOSE_TIMEOUT);
            List.copyOf(accepted.values()).forEach(AcceptedConnection::end);
            List.copyOf(dialled.values()).forEach(connection -> connection.outbox.end(cause));
        }
    }

    void fail(IOException cause) {
        end(cause);
        if (!closed) {
            closed = true;
            endpoint.closeNonBlockingForce();
        }
    }

    /** Returns whether the endpoint is closed. */
    boolean tick() {
        List.copyOf(dialled.values()).forEach(DialledConnection::tick);
        if (lingering != null && (sending == 0 || lingering.hasPassed())) {
            fail(new IOException("it has left"));
        }
        return closed;
    }
}
