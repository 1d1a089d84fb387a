package dev.muster.node.runtime.internal.peer;

import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One connection to a peer, never redialled. So if a frame arrives, every earlier one has. */
public final class OrderedConnection {
    private final ReplyChannel replies;
    private final PeerConnection connection;

    public OrderedConnection(ReplyChannel replies, PeerConnection connection) {
        this.replies = replies;
        this.connection = connection;
    }

    public boolean isOpen() {
        return connection.isOpen();
    }

    /** Queues a frame that is made only when the transport asks for it. The future completes when it is written. */
    public CompletableFuture<Boolean> send(Supplier<Frame> maker) {
        Late late = new Late(maker);
        replies.send(connection, late, 0);
        return late.written;
    }

    private final class Late implements Transport.Outgoing {
        private final CompletableFuture<Boolean> written = new CompletableFuture<>();
        private final Supplier<Frame> maker;
        private @Nullable Frame made;

        Late(Supplier<Frame> maker) {
            this.maker = maker;
        }

        @Override
        public Frame frame() {
            if (made == null) {
                made = maker.get();
            }
            return made;
        }

        @Override
        public boolean claim() {
            return true;
        }

        @Override
        public void written() {
            replies.ended(0);
            written.complete(true);
        }

        @Override
        public void failed(IOException cause) {
            replies.ended(0);
            written.completeExceptionally(cause);
        }
    }
}
