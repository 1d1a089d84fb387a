package dev.muster.node.runtime.internal.transport;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;

/** Shuts each transport down on a thread of its own, so that one which blocks or throws holds back no other. */
public final class ParallelShutdown {
    /** Bounds the wait for a transport whose shutdown blocks, against its contract. */
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(1);

    private final Map<String, FutureTask<Boolean>> hooks = new LinkedHashMap<>();

    public interface Hook {
        void run() throws InterruptedException;
    }

    /** A step of the shutdown runs on the caller if no thread can be had, which is when a shutdown is most needed. */
    public static void startOrRun(String name, Runnable step) {
        try {
            Thread.ofPlatform().daemon().name(name).start(step);
        } catch (OutOfMemoryError noThread) {
            step.run();
        }
    }

    void begin(String key, Hook hook) {
        FutureTask<Boolean> task = new FutureTask<>(() -> {
            hook.run();
            return true;
        });
        hooks.put(key, task);
        startOrRun("muster-teardown-" + key, task);
    }

    /** Waits for all, and then throws if any failed. */
    void await() throws InterruptedException {
        Deadline deadline = Deadline.after(LONGEST_WAIT);
        IllegalStateException first = null;
        for (Map.Entry<String, FutureTask<Boolean>> hook : hooks.entrySet()) {
            try {
                hook.getValue().get(deadline.remaining().toNanos(), NANOSECONDS);
            } catch (ExecutionException | TimeoutException e) {
                IllegalStateException failure = new IllegalStateException(
                        "the transport " + hook.getKey() + " failed to shut down", requireNonNullElse(e.getCause(), e));
                if (first == null) {
                    first = failure;
                } else {
                    first.addSuppressed(failure);
                }
            }
        }
        if (first != null) {
            throw first;
        }
    }
}
