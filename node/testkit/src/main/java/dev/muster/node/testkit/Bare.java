package dev.muster.node.testkit;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/** A started transport with no node on it, which keeps what it receives and can stop reading. */
final class Bare implements AutoCloseable {
    final Transport transport;
    final byte[] entry;
    final BlockingQueue<Frame> received = new LinkedBlockingQueue<>();

    /** Completes when the first frame has come, from which point a stalling transport reads no more. */
    final CompletableFuture<Transport.Source> firstSource = new CompletableFuture<>();

    private final AtomicBoolean shutDown = new AtomicBoolean();

    Bare(Transport transport, boolean stalls) throws IOException {
        this.transport = transport;
        this.entry = transport.start((frame, source) -> {
            if (stalls && !firstSource.isDone()) {
                source.pause();
            }
            firstSource.complete(source);
            received.add(frame);
        });
    }

    Frame next() throws InterruptedException {
        return requireNonNull(received.poll(30, SECONDS), "no frame came");
    }

    @Override
    public void close() {
        try {
            if (shutDown.compareAndSet(false, true)) {
                transport.shutdown();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
