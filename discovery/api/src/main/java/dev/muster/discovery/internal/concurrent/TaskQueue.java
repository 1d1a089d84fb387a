package dev.muster.discovery.internal.concurrent;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Runs tasks in order on a bounded number of the pool's threads, and holds none while it is empty. A few threads serve a
 * burst of quick tasks. More are added only while tasks are kept waiting, so one that blocks does not hold up the rest.
 * Each user queues one task at a time, which bounds the queue.
 */
public final class TaskQueue implements Executor {
    private static final int THREADS_AT_ONCE = 8;
    private static final Duration MAX_WAIT = Duration.ofMillis(20);

    private final Executor source;
    private final boolean takesTurns;
    private final int maxThreads;

    /** Each task with the moment from which it has waited too long. */
    private final Map<Runnable, Deadline> waiting = new LinkedHashMap<>();

    private int threads;
    private int takenSinceCheck;
    private boolean checkScheduled;

    public TaskQueue(String name, int maxThreads) {
        this(work -> Tasks.start(name, work), false, maxThreads);
    }

    /** On threads that other queues use too, so it gives one back after each task. The executor must not block. */
    public TaskQueue(Executor shared, int maxThreads) {
        this(shared, true, maxThreads);
    }

    private TaskQueue(Executor source, boolean takesTurns, int maxThreads) {
        this.source = source;
        this.takesTurns = takesTurns;
        this.maxThreads = maxThreads;
    }

    @Override
    public synchronized void execute(Runnable task) {
        waiting.put(task, Deadline.after(MAX_WAIT));
        if (threads < THREADS_AT_ONCE) {
            addThreads(1);
        } else if (!checkScheduled) {
            scheduleCheck();
        }
    }

    /** Takes a task back. False if it has started. */
    public synchronized boolean remove(Runnable task) {
        return waiting.remove(task) != null;
    }

    private void scheduleCheck() {
        checkScheduled = true;
        takenSinceCheck = 0;
        Tasks.onTimer(MAX_WAIT, this::check);
    }

    private synchronized void check() {
        checkScheduled = false;
        if (!waiting.isEmpty()) {
            boolean threadsAreBlocked = takenSinceCheck < threads;
            scheduleCheck();
            if (waiting.values().iterator().next().hasPassed()) {
                addThreads(threadsAreBlocked ? 1 + threads / 8 : 1);
            }
        }
    }

    private void addThreads(int count) {
        for (int added = 0; added < count && threads < maxThreads; added++) {
            threads++;
            source.execute(this::work);
        }
    }

    private void work() {
        for (Runnable task = take(); task != null; task = take()) {
            Tasks.notify(Runnable::run, task);
            // An interrupt that was meant for this task must not reach the next.
            Thread.interrupted();
            if (takesTurns) {
                source.execute(this::work);
                return;
            }
        }
    }

    private synchronized @Nullable Runnable take() {
        if (waiting.isEmpty()) {
            threads--;
            return null;
        }
        Runnable first = waiting.keySet().iterator().next();
        waiting.remove(first);
        takenSinceCheck++;
        return first;
    }
}
