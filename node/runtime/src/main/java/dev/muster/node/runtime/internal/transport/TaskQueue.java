package dev.muster.node.runtime.internal.transport;

import dev.muster.node.runtime.internal.IoThread;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;

/** The tasks for a transport's one thread. Any thread adds them, and that thread runs them. */
public abstract class TaskQueue implements Executor {
    private static final int TASKS_PER_TURN = 1024;

    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private volatile boolean stopped;

    /** Wakes the thread if it sleeps. */
    protected abstract void wake();

    @Override
    public final void execute(Runnable task) {
        if (!offer(task)) {
            throw new RejectedExecutionException("the transport has shut down");
        }
    }

    /** Returns false, and drops the task, once the thread has stopped. */
    public final boolean offer(Runnable task) {
        tasks.add(task);
        if (stopped && tasks.remove(task)) {
            return false;
        }
        wake();
        return true;
    }

    /** Takes no more tasks. The thread ends once it has run those that are queued. */
    public final void stop() {
        stopped = true;
        wake();
    }

    protected final boolean isStopped() {
        return stopped;
    }

    protected final boolean hasTasks() {
        return !tasks.isEmpty();
    }

    /** Runs a bounded number, so that the sockets get their turn. Returns whether there were any. */
    protected final boolean runTasks() {
        int ran = 0;
        for (Runnable task; ran < TASKS_PER_TURN && (task = tasks.poll()) != null; ran++) {
            IoThread.guard(task);
        }
        return ran > 0;
    }
}
