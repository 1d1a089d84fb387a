package dev.muster.node.ucx.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.node.runtime.internal.IoThread;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.openucx.jucx.ucp.UcpWorker;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one thread that calls UCX for a transport. It sleeps in UCX when there is nothing to do. */
final class Progress implements Executor {
    private static final Logger LOG = LoggerFactory.getLogger(Progress.class);
    private static final Duration TICK = Duration.ofMillis(100);
    private static final int TASKS_PER_TURN = 1024;

    /** UCX will not sleep while a peer's queue is full, so this many fruitless turns earn a pause. */
    private static final int IDLE_TURNS = 64;

    private static final Duration PAUSE = Duration.ofNanos(200_000);

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final Queue<Runnable> deferred = new ArrayDeque<>();
    private final AtomicBoolean asleep = new AtomicBoolean();
    private final Object bell = new Object();
    private @Nullable UcpWorker toWake;
    private volatile boolean stopped;

    static Thread start(Runnable body) {
        Thread thread = new IoThread(body, "muster-ucx");
        thread.start();
        return thread;
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        if (stopped && tasks.remove(task)) {
            throw new RejectedExecutionException("the transport has shut down");
        }
        wake();
    }

    /** Does nothing once the thread has stopped. */
    void offer(Runnable task) {
        try {
            execute(task);
        } catch (RejectedExecutionException e) {
            LOG.debug("Too late for UCX", e);
        }
    }

    /** On this thread: runs a step once UCX has returned, since much is unsafe within its callbacks. */
    void defer(Runnable step) {
        deferred.add(step);
    }

    private void wake() {
        if (asleep.get() && asleep.getAndSet(false)) {
            synchronized (bell) {
                if (toWake != null) {
                    toWake.signal();
                }
            }
        }
    }

    /** Returns once it is stopped and has run the tasks that it took. */
    void run(UcpWorker worker, Runnable tick) {
        synchronized (bell) {
            toWake = worker;
        }
        Thread ticker = Thread.ofVirtual().name("muster-ucx-tick").start(() -> keepTicking(tick));
        try {
            for (int idle = 0; !stopped || !tasks.isEmpty(); ) {
                if (turn(worker)) {
                    idle = 0;
                } else if (idle++ < IDLE_TURNS) {
                    sleep(worker);
                } else {
                    LockSupport.parkNanos(PAUSE.toNanos());
                    sleep(worker);
                }
            }
        } finally {
            stopped = true;
            ticker.interrupt();
            synchronized (bell) {
                toWake = null;
            }
        }
    }

    /** UCX's wait has no timeout. */
    private void keepTicking(Runnable tick) {
        AtomicBoolean queued = new AtomicBoolean();
        try {
            while (!stopped) {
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
        int ran = 0;
        for (Runnable task; ran < TASKS_PER_TURN && (task = tasks.poll()) != null; ran++) {
            guard(task);
        }
        boolean progressed = progress(worker);
        return runDeferred() || progressed || ran > 0;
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
            guard(step);
        }
        return any;
    }

    private void sleep(UcpWorker worker) {
        asleep.set(true);
        if (tasks.isEmpty() && !stopped) {
            worker.waitForEvents();
        }
        asleep.set(false);
    }

    static void guard(Runnable step) {
        try {
            step.run();
        } catch (Throwable failure) {
            LOG.warn("A step of the UCX transport failed", failure);
        }
    }

    void stop() {
        stopped = true;
        wake();
    }
}
