package dev.muster.node.runtime.internal;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.text.Text;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Waiting for futures, and explaining their failures. */
public final class Futures {
    private Futures() {}

    /** Returns whether the future completed in time, normally or not. */
    public static boolean awaitDone(Future<?> future, Duration timeout) throws InterruptedException {
        try {
            future.get(timeout.toNanos(), NANOSECONDS);
            return true;
        } catch (ExecutionException | TimeoutException e) {
            return future.isDone();
        }
    }

    public static CompletableFuture<Void> allOf(Stream<? extends CompletableFuture<?>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new));
    }

    /** Waits with no limit, so the future must have a deadline of its own. */
    public static <T> T await(CompletableFuture<T> future) throws IOException, InterruptedException {
        IoThread.checkMayBlock();
        try {
            return future.get();
        } catch (ExecutionException e) {
            throw new IOException(explain(e), e.getCause());
        }
    }

    /** What went wrong, without the wrappers of futures. */
    public static String explain(Throwable failure) {
        Throwable cause = failure.getCause();
        boolean wraps = failure instanceof CompletionException
                || failure instanceof ExecutionException
                || failure instanceof UncheckedIOException;
        return wraps && cause != null ? explain(cause) : Text.describe(failure);
    }
}
