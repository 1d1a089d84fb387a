package dev.muster.discovery;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.discovery.internal.concurrent.Tasks;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;

/** Runs a {@link Hold}'s readiness check, often enough that a failure or a hang shows within one renewal period. */
final class Readiness {
    /** Checks that ignore interruption pile up only this far; then the verdict stays "not ready" until one ends. */
    private static final int MAX_RUNNING = 8;

    private static final Duration INTERVAL_WHILE_NOT_READY = Duration.ofMillis(250);

    private final Callable<Boolean> check;
    private final Duration period;
    private final MonotonicClock clock;
    private final Runnable onChange;
    private final Consumer<Throwable> report;
    private final Semaphore running = new Semaphore(MAX_RUNNING);
    private final Thread thread = Thread.ofVirtual().name("muster-readiness").unstarted(this::repeat);
    private final Monitor monitor = new Monitor();
    private volatile boolean ready;
    private volatile boolean stopped;

    Readiness(
            Callable<Boolean> check,
            Duration period,
            MonotonicClock clock,
            Runnable onChange,
            Consumer<Throwable> report) {
        this.check = check;
        this.period = period;
        this.clock = clock;
        this.onChange = onChange;
        this.report = report;
    }

    boolean isReady() {
        return ready;
    }

    boolean checkNow() {
        try {
            ready = passes();
            return ready;
        } catch (InterruptedException e) {
            throw Tasks.interrupted(e);
        }
    }

    void start() {
        thread.start();
    }

    void stop() {
        monitor.change(() -> stopped = true);
        thread.interrupt();
    }

    private void repeat() {
        try {
            while (!monitor.await(Deadline.after(interval(), clock), () -> stopped)) {
                if (passes() != ready) {
                    ready = !ready;
                    onChange.run();
                }
            }
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
        }
    }

    private Duration interval() {
        Duration third = period.dividedBy(3);
        return ready ? third : Deadline.shorter(third, INTERVAL_WHILE_NOT_READY);
    }

    private boolean passes() throws InterruptedException {
        Duration timeout = period.dividedBy(2);
        try {
            return Tasks.callWithin(timeout, this::runCheck);
        } catch (ExecutionException e) {
            return failed(requireNonNullElse(e.getCause(), e));
        } catch (TimeoutException e) {
            return failed(new TimeoutException("the readiness check took over " + Text.duration(timeout)));
        }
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
    private boolean failed(Throwable cause) {
        if (ready) {
            report.accept(cause);
        }
        return false;
    }
}
