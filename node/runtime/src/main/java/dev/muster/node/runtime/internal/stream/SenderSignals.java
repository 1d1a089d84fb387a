package dev.muster.node.runtime.internal.stream;

import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.text.Text;
import dev.muster.node.StreamException;
import java.util.concurrent.CompletableFuture;

/** What a producer hears from its reader and its data path. It is there before the path, so no early signal is missed. */
public final class SenderSignals {
    final Monitor room = new Monitor();
    final CompletableFuture<Boolean> stop = new CompletableFuture<>();
    final CompletableFuture<StreamException> cut = new CompletableFuture<>();

    public void hasRoom() {
        room.signal();
    }

    public void stop() {
        stop.complete(true);
    }

    public void cancel() {
        cut(StreamException.Reason.CANCELLED, "the reader has closed the stream, or gone");
    }

    public void lost(String why) {
        cut(StreamException.Reason.DROPPED, "the reader was lost: " + why);
    }

    void cut(StreamException.Reason reason, String message) {
        if (cut.complete(new StreamException(reason, message, null))) {
            stop();
            hasRoom();
        }
    }

    /** Throws anew, so that the stack trace is the caller's. */
    void checkNotCut() {
        if (cut.isDone()) {
            throw new StreamException(cut.join().reason(), Text.describe(cut.join()), null);
        }
    }
}
