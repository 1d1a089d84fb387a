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
import java.util.concurrent.Executor;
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

    /** A check that gets no thread in this time fails, since other checks that hang must not keep a Hold listed. */
    private static final Duration MAX_WAIT_FOR_A_TURN = Duration.ofSeconds(5);

    private final Callable<Boolean> check;
    private final Duration period;
    private final MonotonicClock clock;
    private final TaskQueue queue;
    private final Consumer<Throwable> report;
    private final Semaphore running = new Semaphore(MAX_RUNNING);
    private final Executor withHoldsClassLoader = Tasks.withCallersClassLoader(Runnable::run);
    private volatile boolean ready;
    private @Nullable Check current;

    /** When the next check starts. */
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
        Check first = new Check(() -> {});
        Tasks.start("muster-readiness", first);
        awaitVerdict(first, timeout());
        return ready;
    }

    /** Starts or ends a check if it is time to, and returns the time until the next step. It does not block. */
    Duration step(Runnable onCheckEnded) {
        if (current == null && due.hasPassed()) {
            current = new Check(onCheckEnded);
            queue.execute(current);
        } else if (current != null && (current.isDone() || current.timesOutAt.hasPassed())) {
            awaitVerdict(current, Duration.ZERO);
        }
        return current == null ? due.nextLook() : Deadline.shorter(current.timesOutAt.remaining(), timeout());
    }

    void stop() {
        if (current != null) {
            current.cancel(true);
            queue.remove(current);
            current = null;
        }
    }

    /** One run of the check, whose timeout starts when it gets a thread. */
    private final class Check extends FutureTask<Boolean> {
        private final Runnable onEnded;
        private volatile Deadline timesOutAt = Deadline.after(timeout().plus(MAX_WAIT_FOR_A_TURN));

        Check(Runnable onEnded) {
            super(Readiness.this::runCheck);
            this.onEnded = onEnded;
        }

        @Override
        public void run() {
            timesOutAt = Deadline.after(timeout());
            withHoldsClassLoader.execute(super::run);
        }

        @Override
        protected void done() {
            onEnded.run();
        }
    }

    private Duration timeout() {
        return period.dividedBy(2);
    }

    private void awaitVerdict(Check task, Duration wait) {
        current = task;
        try {
            ready = task.get(wait.toNanos(), NANOSECONDS);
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
