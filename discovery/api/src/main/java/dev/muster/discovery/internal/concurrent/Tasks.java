package dev.muster.discovery.internal.concurrent;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import dev.muster.discovery.RegistryException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The library's threads: one pool and one timer, whose threads are daemons and end when idle. The pool grows as needed,
 * so each caller bounds the tasks that it has running. Nothing here uses the common pool, which an application may have
 * saturated.
 */
public final class Tasks {
    private static final Logger LOG = LoggerFactory.getLogger(Tasks.class);
    private static final String IDLE_NAME = "muster-idle";
    private static final long IDLE_SECONDS = 5;
    private static final Duration START_RETRY_DELAY = Duration.ofMillis(100);
    private static final Executor POOL = new ThreadPoolExecutor(
            0, Integer.MAX_VALUE, IDLE_SECONDS, SECONDS, new SynchronousQueue<>(), work -> daemon(IDLE_NAME, work));
    private static final ScheduledThreadPoolExecutor TIMER =
            new ScheduledThreadPoolExecutor(1, work -> daemon("muster-timer", work));

    static {
        TIMER.setRemoveOnCancelPolicy(true);
        TIMER.setKeepAliveTime(IDLE_SECONDS, SECONDS);
        TIMER.allowCoreThreadTimeOut(true);
    }

    private Tasks() {}

    /** The thread outlives whoever caused it to start, so it inherits no thread locals and no class loader. */
    private static Thread daemon(String name, Runnable work) {
        Thread thread = new Thread(null, work, name, 0, false);
        thread.setDaemon(true);
        thread.setContextClassLoader(Tasks.class.getClassLoader());
        return thread;
    }

    /** Runs a task as soon as it can have a thread, which bears the name meanwhile. Its failure is logged. */
    @CanIgnoreReturnValue
    public static Future<?> start(String name, Runnable work) {
        Task task = new Task(name, work);
        startOn(POOL, task);
        return task;
    }

    /** At the process's limit of threads a start fails. It is tried again, since a loop that loses a step never goes on. */
    static void startOn(Executor pool, FutureTask<?> task) {
        try {
            if (!task.isCancelled()) {
                pool.execute(task);
            }
        } catch (OutOfMemoryError noThread) {
            onTimer(START_RETRY_DELAY, () -> startOn(pool, task));
        }
    }

    public static void schedule(Duration delay, String name, Runnable work) {
        onTimer(delay, () -> start(name, work));
    }

    /** An executor whose tasks have the context class loader of the thread that calls this, for as long as they run. */
    public static Executor withCallersClassLoader(Executor executor) {
        ClassLoader callers = Thread.currentThread().getContextClassLoader();
        return task -> executor.execute(() -> {
            Thread thread = Thread.currentThread();
            ClassLoader own = thread.getContextClassLoader();
            thread.setContextClassLoader(callers);
            try {
                task.run();
            } finally {
                thread.setContextClassLoader(own);
            }
        });
    }

    /** Runs an action on the timer's own thread, so it must neither block nor throw. */
    @CanIgnoreReturnValue
    public static Future<?> onTimer(Duration delay, Runnable action) {
        return TIMER.schedule(action, NANOSECONDS.convert(delay), NANOSECONDS);
    }

    private static final class Task extends FutureTask<@Nullable Void> {
        private final String name;

        Task(String name, Runnable work) {
            super(work, null);
            this.name = name;
        }

        @Override
        public void run() {
            Thread.currentThread().setName(name);
            super.run();
            Thread.currentThread().setName(IDLE_NAME);
        }

        @Override
        protected void setException(Throwable failure) {
            LOG.error("The task {} failed", name, failure);
            super.setException(failure);
        }
    }

    /** Runs a task on a thread of its own, which is interrupted if the caller stops waiting. */
    public static <T extends @Nullable Object> T callWithin(Duration timeout, Callable<T> task)
            throws ExecutionException, TimeoutException, InterruptedException {
        FutureTask<T> result = new FutureTask<>(task);
        Future<?> started = start("muster-call", result);
        try {
            return result.get(NANOSECONDS.convert(timeout), NANOSECONDS);
        } finally {
            result.cancel(true);
            started.cancel(false);
        }
    }

    /** As {@link #callWithin}, but on the caller's own thread, so the task must end when it is interrupted. */
    public static <T extends @Nullable Object> T runWithin(Duration timeout, Callable<T> task)
            throws ExecutionException, TimeoutException, InterruptedException {
        FutureTask<T> result = new FutureTask<>(task);
        Future<?> timer = onTimer(timeout, () -> result.cancel(true));
        result.run();
        timer.cancel(false);
        if (result.isCancelled()) {
            Thread.interrupted();
            throw new TimeoutException();
        }
        return result.get();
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
