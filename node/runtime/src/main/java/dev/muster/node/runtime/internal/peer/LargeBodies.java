package dev.muster.node.runtime.internal.peer;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.DataHandle;
import dev.muster.node.WorkerId;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Moves the requests and replies that are too large for a frame: one side stages them, and the other pulls them. */
public interface LargeBodies {
    /** Rust's threshold. Above it, one frame would hold up all that is queued behind it. */
    int MAX_INLINE_BYTES = 256 * 1024;

    /** A body that waits to be pulled. */
    interface Staged {
        DataHandle handle();

        /** Completes when the bytes are freed: with true if the last reference was released, and false otherwise. */
        CompletableFuture<Boolean> whenFreed();

        /** Frees the bytes, even if a peer still wants them. Returns whether nobody had begun to pull them. */
        boolean discard();
    }

    /** A request's body, which counts against this node's limit until {@code giveBack} is run. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    record Pulled(byte[] bytes, Runnable giveBack) {}

    /** The caller discards the result when its call ends. */
    Staged stageRequest(byte[] body, Deadline deadline, boolean mayWait) throws InterruptedException;

    /**
     * The result is freed when the caller has pulled it, or is lost, or has not asked for as long as a lease lasts.
     *
     * @param mayWait whether to wait a while for room
     */
    Staged stageReply(byte[] body, WorkerId caller, boolean mayWait) throws InterruptedException;

    /**
     * Blocks.
     *
     * @param releaseIsReceipt whether the owner takes a release for success, so that a failed pull must not send one
     */
    Pulled pullRequest(Map<String, String> headers, WorkerId sender, boolean releaseIsReceipt)
            throws IOException, InterruptedException;

    /** Blocks. */
    byte[] pullReply(String handle, Deadline deadline) throws IOException, InterruptedException;

    /** Lets the owner free a body that nobody here wants. Blocks. */
    void decline(String handle);
}
