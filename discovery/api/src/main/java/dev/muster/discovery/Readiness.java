package dev.muster.discovery;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.TaskQueue;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Hold}'s readiness check, often enough that a failure or a hang shows within one renewal period. The Hold
 * steps it; any thread may ask {@link #isReady}.
 */
final class Readiness {
    /** Checks that ignore interruption pile up only this far; then the verdict stays "not ready" until one ends. */
    private static final int MAX_RUNNING = 8;

    private static final Duration INTERVAL_WHILE_NOT_READY = Duration.ofMillis(250);

    private final Callable<Boolean> check;
    private final Duration period;
    private final MonotonicClock clock;
    private final TaskQueue queue;
    private final Consumer<Throwable> report;
    private final Semaphore running = new Semaphore(MAX_RUNNING);
    private volatile boolean ready;
    private @Nullable FutureTask<Boolean> current;

    /** When the current check times out, or if there is none, when the next starts. */
    private Deadline due = Deadline.after(Duration.ZERO);

    Readiness(
            Callable<Boolean> check,
            Duration period,
            MonotonicClock clock,
            TaskQueue queue,
            Consumer<Throwable> report) {
        this.check = check;
        this.period = period;
        this.clock = clock;
        this.queue = queue;
        this.report = report;
    }

    boolean isReady() {
        return ready;
    }

    /** Blocks for the verdict. */
    boolean checkNow() {
        awaitVerdict(start(() -> {}));
        return ready;
    }

    /** Starts or ends a check if it is time to, and returns the time until the next step. It does not block. */
    Duration step(Runnable onCheckEnded) {
        if (current == null && due.hasPassed()) {
            current = start(onCheckEnded);
        } else if (current != null && (current.isDone() || due.hasPassed())) {
            awaitVerdict(current);
        }
        return due.nextLook();
    }

    void stop() {
        if (current != null) {
            current.cancel(true);
            queue.remove(current);
            current = null;
        }
    }

    private FutureTask<Boolean> start(Runnable onEnded) {
        FutureTask<Boolean> task = new FutureTask<>(this::runCheck) {
            @Override
            protected void done() {
                onEnded.run();
            }
        };
        due = Deadline.after(timeout());
        queue.execute(task);
        return task;
    }

    private Duration timeout() {
        return period.dividedBy(2);
    }

    private void awaitVerdict(FutureTask<Boolean> task) {
        current = task;
        try {
            ready = task.get(due.remaining().toNanos(), NANOSECONDS);
        } catch (ExecutionException e) {
            failed(requireNonNullElse(e.getCause(), e));
        } catch (TimeoutException e) {
            failed(new TimeoutException("the readiness check took over " + Text.duration(timeout())));
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        } finally {
            stop();
        }
        Duration third = period.dividedBy(3);
        due = Deadline.after(ready ? third : Deadline.shorter(third, INTERVAL_WHILE_NOT_READY), clock);
    }

    private boolean runCheck() throws Exception {
        if (!running.tryAcquire()) {
            return false;
        }
        try {
            return check.call();
        } finally {
            running.release();
        }
    }

    /** Only the failure that unlists is reported: a service that is still starting fails many times. */
    private void failed(Throwable cause) {
        if (ready) {
            report.accept(cause);
        }
        ready = false;
    }
}
