package dev.muster.node.runtime.internal.transport;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.runtime.internal.Futures;
import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.net.SocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A transport's outbound connections, and their part of its shutdown. */
public final class Outboxes {
    public static final Duration DEFAULT_GRACE = Duration.ofSeconds(1);
    public static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    /** For each step of a shutdown that waits only for this process. */
    public static final Duration CLOSE_TIMEOUT = Duration.ofMillis(500);

    private static final Logger LOG = LoggerFactory.getLogger(Outboxes.class);

    private final Set<Outbox> open = ConcurrentHashMap.newKeySet();
    private final Dialler dialler = new Dialler();
    private volatile boolean stopping;

    /** The way back on an outbound connection. Only refusals come by it, which are neither refused nor paused. */
    public static final class ReturnPath implements Transport.Source {
        @Override
        public void refuse(Frame echo) {}

        @Override
        public void pause() {}

        @Override
        public void resume() {}

        /** Nobody waits for a reply on it. */
        @Override
        public boolean isOpen() {
            return false;
        }
    }

    /** Begins a connection, on a thread that may block. It goes on through {@link Outbox#later}. */
    public interface Dial {
        void begin(Outbox outbox) throws IOException;
    }

    /** Finds a peer's addresses, on a thread that may block. */
    public interface Resolver<A> {
        List<A> resolve() throws IOException;
    }

    /**
     * Opens a connection to the first address that answers. {@code begin} starts the try at one, on the executor: it gives a new
     * sink to {@link Outbox#dialling}, which goes on to {@link Outbox#connected} or {@link Outbox#dialFailed}.
     */
    public <A extends SocketAddress> Outbox open(
            Executor serial, Consumer<IOException> onClosed, Resolver<A> resolver, BiConsumer<Outbox, A> begin) {
        return open(serial, onClosed, outbox -> {
            List<A> addresses = resolver.resolve();
            try {
                dialler.dial(addresses, (address, timeout) -> {
                    Runnable avoid = addresses.size() > 1 ? () -> dialler.avoid(address) : null;
                    outbox.tryAddress(() -> begin.accept(outbox, address), avoid, timeout);
                    return outbox;
                });
            } catch (IOException e) {
                outbox.endLater(e);
            }
        });
    }

    public Outbox open(Executor serial, Consumer<IOException> onClosed, Dial dial) {
        Outbox outbox = new Outbox(serial, onClosed);
        open.add(outbox);
        var unused = outbox.ended.thenRun(() -> open.remove(outbox));
        if (stopping) {
            outbox.close();
            return outbox;
        }
        Thread.ofVirtual().name("muster-dial").start(() -> {
            try {
                dial.begin(outbox);
            } catch (IOException | RuntimeException | OutOfMemoryError e) {
                outbox.endLater(new IOException("cannot connect: " + Text.describe(e), e));
            }
        });
        return outbox;
    }

    /** Takes no more connections, has each write what it holds and finish, and returns whether all did in time. */
    public boolean finish(Deadline deadline) throws InterruptedException {
        stopping = true;
        open.forEach(Outbox::finish);
        await(deadline.remaining());
        if (open.stream().anyMatch(Outbox::hasQueuedFrames)) {
            LOG.warn("The teardown's grace is over, and the frames that are still queued will fail");
        }
        return open.isEmpty();
    }

    /** Ends those that are left, and fails their frames. */
    public void close() throws InterruptedException {
        open.forEach(Outbox::close);
        await(CLOSE_TIMEOUT);
    }

    private void await(Duration timeout) throws InterruptedException {
        Futures.awaitDone(Futures.allOf(open.stream().map(outbox -> outbox.ended)), timeout);
    }
}
