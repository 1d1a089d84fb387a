package dev.muster.node.ucx.internal;

import dev.muster.node.runtime.internal.transport.Outbox;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.List;

/** A connection to a Rust peer, which gives no credit: only UCX's own back pressure holds it. A ping opens and closes it. */
final class EagerConnection extends DialledConnection {
    private final EagerProtocol eager;
    private long heldBytes;

    EagerConnection(Link link, long number, Outbox outbox, EagerProtocol eager) {
        super(link, number, outbox);
        this.eager = eager;
    }

    @Override
    void greet() {
        eager.ping(link, number);
    }

    void ponged() {
        if (!answered()) {
            outbox.end(new IOException("this node has shut down"));
        }
    }

    @Override
    public boolean isWritable() {
        return heldBytes < Signal.WINDOW_BYTES;
    }

    @Override
    public void write(List<Transport.Outgoing> batch, int bytes) {
        for (Transport.Outgoing outgoing : batch) {
            long cost = Signal.HEADER_BYTES + outgoing.frame().size();
            heldBytes += cost;
            eager.send(link, outgoing.frame(), failure -> {
                heldBytes -= cost;
                end(List.of(outgoing), failure);
                outbox.wake();
            });
        }
    }

    /** The pong shows that all before it has arrived. */
    @Override
    public void finish() {
        eager.ping(link, number);
    }

    /** What UCX holds cannot be taken back, and ends when it is sent or the link closes. */
    @Override
    public void abort() {
        link.dialled.remove(number);
    }
}
