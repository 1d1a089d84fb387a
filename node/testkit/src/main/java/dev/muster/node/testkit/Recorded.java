package dev.muster.node.testkit;

import dev.muster.node.spi.Frame;
import dev.muster.node.spi.Transport;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** A frame to send, which notes how its sending ended. */
final class Recorded implements Transport.Outgoing {
    /** True once written, false once failed. */
    final CompletableFuture<Boolean> outcome = new CompletableFuture<>();

    final AtomicInteger endings = new AtomicInteger();
    volatile boolean claimed;
    volatile boolean recalled;

    private final Frame frame;

    Recorded(Frame frame) {
        this.frame = frame;
    }

    @Override
    public Frame frame() {
        return frame;
    }

    @Override
    public boolean claim() {
        claimed = !recalled;
        return claimed;
    }

    @Override
    public void written() {
        endings.incrementAndGet();
        outcome.complete(true);
    }

    @Override
    public void failed(IOException cause) {
        endings.incrementAndGet();
        outcome.complete(false);
    }
}
