package dev.muster.discovery.internal.concurrent;

import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A background loop that holds no thread between its steps. Steps run one at a time, and each sees what the last one wrote.
 * A step returns the time until the next, or {@link Deadline#FOREVER} to wait for {@link #wake}.
 */
public final class StepLoop {
    private final Executor executor;
    private final Supplier<Duration> step;
    private boolean queuedOrRunning;
    private boolean woken;
    private @Nullable Future<?> timer;

    /** The first step waits for {@link #wake}. The executor must not block. */
    public StepLoop(Executor executor, Supplier<Duration> step) {
        this.executor = executor;
        this.step = step;
    }

    /** Has a step start soon, after any that is running. It does not block, so the caller may hold a lock. */
    public synchronized void wake() {
        woken = true;
        if (!queuedOrRunning) {
            queuedOrRunning = true;
            if (timer != null) {
                timer.cancel(false);
            }
            executor.execute(this::run);
        }
    }

    private void run() {
        synchronized (this) {
            woken = false;
        }
        Duration pause = Deadline.FOREVER;
        try {
            pause = step.get();
        } finally {
            scheduleNext(pause);
        }
    }

    private synchronized void scheduleNext(Duration pause) {
        queuedOrRunning = false;
        if (woken || pause.isZero()) {
            wake();
        } else if (pause.compareTo(Deadline.FOREVER) < 0) {
            timer = Tasks.onTimer(pause, this::wake);
        }
    }
}
