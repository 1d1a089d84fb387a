package dev.muster.hub.etcd.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.hub.server.spi.StoreException;
import dev.muster.node.InstanceId;
import io.etcd.jetcd.op.Op;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * One change of one instance, on its way to etcd. It learns its result from the local copy, before it is sent and again
 * after, so the same test settles an answer that came and one that was lost.
 */
abstract class Write<T> {
    /** What is known of its last transaction. */
    enum Progress {
        UNSENT,
        UNANSWERED,
        /** etcd found its conditions unmet. */
        REFUSED,
        APPLIED
    }

    final InstanceId instance;
    final int bytes;
    final CompletableFuture<T> result = new CompletableFuture<>();
    volatile Progress progress = Progress.UNSENT;

    /** Why etcd turned its request down. Unless the copy shows that it applied after all, it is not sent again. */
    @Nullable
    StoreException refusal;

    Write(InstanceId instance, int bytes) {
        this.instance = instance;
        this.bytes = bytes;
    }

    /** The result that the copy shows, or null if the change has yet to be made. */
    abstract @Nullable T outcome();

    /** Its conditional transaction. */
    abstract Op transaction();

    /** Called when the write has ended or has been put off, and none of its transactions can still apply. */
    void release() {}

    /** True if it is over, in whatever way. An interrupt ends the wait, and stays set. */
    final boolean await(Duration timeout) {
        try {
            result.get(timeout.toNanos(), NANOSECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | CancellationException | TimeoutException e) {
            // The caller reads the result.
        }
        return result.isDone();
    }

    /** True if it now has its result. */
    final boolean settle() {
        T outcome = outcome();
        if (outcome != null) {
            result.complete(outcome);
        } else if (refusal != null) {
            result.completeExceptionally(refusal);
        }
        return outcome != null || refusal != null;
    }
}
