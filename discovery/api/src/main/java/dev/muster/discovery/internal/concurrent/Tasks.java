package dev.muster.discovery.internal.concurrent;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.RegistryException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Running code that may hang or throw. Nothing here uses the common pool, which an application may have saturated. */
public final class Tasks {
    private static final Logger LOG = LoggerFactory.getLogger(Tasks.class);

    private Tasks() {}

    /** Starts a virtual thread, which is always a daemon. */
    public static Thread start(String name, Runnable task) {
        return Thread.ofVirtual().name(name).start(task);
    }

    /** Runs a task on a thread of its own, which is interrupted if the caller stops waiting. */
    public static <T extends @Nullable Object> T callWithin(Duration timeout, Callable<T> task)
            throws ExecutionException, TimeoutException, InterruptedException {
        FutureTask<T> result = new FutureTask<>(task);
        start("muster-call", result);
        try {
            return result.get(Deadline.shorter(timeout, Deadline.FOREVER).toNanos(), NANOSECONDS);
        } finally {
            result.cancel(true);
        }
    }

    /** Calls a user's callback, whose failure is logged and stops nothing. */
    public static <T> void notify(Consumer<? super T> callback, T value) {
        try {
            callback.accept(value);
        } catch (Throwable failure) {
            LOG.warn("A callback threw", failure);
        }
    }

    /** The innermost cause, or the failure itself if it has none. */
    public static Throwable rootCause(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return root;
    }

    /** Restores the interrupt, for a caller that cannot throw it. */
    public static RegistryException interrupted(InterruptedException cause) {
        Thread.currentThread().interrupt();
        return new RegistryException("interrupted while waiting for the registry", cause);
    }
}
