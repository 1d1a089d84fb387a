package dev.muster.node.ucx.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.transport.TaskQueue;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.ucp.UcpWorker;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one thread that calls UCX for a transport. It sleeps in UCX when there is nothing to do. */
final class ProgressThread extends TaskQueue {
    private static final Logger LOG = LoggerFactory.getLogger(ProgressThread.class);
    private static final Duration TICK = Duration.ofMillis(100);

    /** UCX will not sleep while a peer's queue is full, so the thread pauses after this many turns with no progress. */
    private static final int IDLE_TURNS = 64;

    private static final Duration PAUSE = Duration.ofNanos(200_000);

    private final Queue<Runnable> deferred = new ArrayDeque<>();
    private final AtomicBoolean asleep = new AtomicBoolean();
    private final Object wakeLock = new Object();
    private @Nullable UcpWorker toWake;

    static Thread start(Runnable body) {
        Thread thread = new IoThread(body, "muster-ucx");
        thread.start();
        return thread;
    }

    /** On this thread: runs a step once UCX has returned, since much is unsafe within its callbacks. */
    void defer(Runnable step) {
        deferred.add(step);
    }

    @Override
    protected void wake() {
        if (asleep.get() && asleep.getAndSet(false)) {
            synchronized (wakeLock) {
                if (toWake != null) {
                    toWake.signal();
                }
            }
        }
    }

    /** Returns once it is stopped and has run the tasks that it took. */
    void run(UcpWorker worker, Runnable tick) {
        synchronized (wakeLock) {
            toWake = worker;
        }
        Thread ticker =
                Thread.ofVirtual().name("muster-ucx-tick").start(() -> IoThread.keepRunning(() -> keepTicking(tick)));
        try {
            IoThread.keepRunning(() -> loop(worker));
        } finally {
            ticker.interrupt();
            synchronized (wakeLock) {
                toWake = null;
            }
            stop();
        }
    }

    private void loop(UcpWorker worker) {
        for (int idle = 0; !isStopped() || hasTasks(); ) {
            if (turn(worker)) {
                idle = 0;
            } else {
                if (idle++ >= IDLE_TURNS) {
                    LockSupport.parkNanos(PAUSE.toNanos());
                }
                sleep(worker);
            }
        }
    }

    /** UCX's wait has no timeout. */
    private void keepTicking(Runnable tick) {
        AtomicBoolean queued = new AtomicBoolean();
        try {
            while (!isStopped()) {
                Thread.sleep(TICK);
                if (!queued.getAndSet(true)) {
                    offer(() -> {
                        queued.set(false);
                        tick.run();
                    });
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns whether anything happened. */
    private boolean turn(UcpWorker worker) {
        boolean ran = runTasks();
        boolean progressed = progress(worker);
        return runDeferred() || progressed || ran;
    }

    private static boolean progress(UcpWorker worker) {
        try {
            return worker.progress() > 0;
        } catch (Exception | OutOfMemoryError e) {
            LOG.warn("A callback from UCX failed", e);
            return true;
        }
    }

    /** Lets UCX finish what was just asked of it. */
    void settle(UcpWorker worker, Duration limit) {
        Deadline deadline = Deadline.after(limit);
        boolean busy = true;
        while (busy && !deadline.hasPassed()) {
            busy = turn(worker);
        }
    }

    boolean runDeferred() {
        boolean any = !deferred.isEmpty();
        for (Runnable step = deferred.poll(); step != null; step = deferred.poll()) {
            IoThread.guard(step);
        }
        return any;
    }

    private void sleep(UcpWorker worker) {
        asleep.set(true);
        if (!hasTasks() && !isStopped()) {
            worker.waitForEvents();
        }
        asleep.set(false);
    }
}
