package dev.muster.node.ucx.internal;

import dev.muster.node.spi.Transport;
import java.util.concurrent.atomic.AtomicInteger;

/** Where a peer's frames come from. One worker reads for all peers, so a pause is a mark that each kind honours in its own way. */
abstract class PeerSource implements Transport.Source {
    final ProgressThread progress;
    final Transport.Receiver receiver;
    volatile boolean open = true;

    private final AtomicInteger pauses = new AtomicInteger();

    PeerSource(ProgressThread progress, Transport.Receiver receiver) {
        this.progress = progress;
        this.receiver = receiver;
    }

    /** On the {@link ProgressThread} thread, after the last pause has ended. Another may have begun. */
    abstract void resumed();

    final boolean isPaused() {
        return pauses.get() > 0;
    }

    @Override
    public final void pause() {
        pauses.incrementAndGet();
    }

    @Override
    public final void resume() {
        if (pauses.decrementAndGet() == 0) {
            progress.offer(this::resumed);
        }
    }

    @Override
    public final boolean isOpen() {
        return open;
    }

    @Override
    public final String toString() {
        return "a UCX peer";
    }
}
