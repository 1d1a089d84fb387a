package dev.muster.discovery.redis.internal;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Tasks;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a check in the background when asked, but one at a time, and with a pause after each. */
final class PeriodicCheck {
    private static final Logger LOG = LoggerFactory.getLogger(PeriodicCheck.class);

    private final Duration pause;
    private final Runnable check;
    private final AtomicReference<Deadline> due;

    PeriodicCheck(Duration pause, Runnable check) {
        this.pause = pause;
        this.check = check;
        this.due = new AtomicReference<>(Deadline.after(pause));
    }

    void startIfDue() {
        Deadline next = due.get();
        if (next.hasPassed() && due.compareAndSet(next, Deadline.after(Deadline.FOREVER))) {
            Tasks.start("muster-redis-check", this::run);
        }
    }

    private void run() {
        try {
            check.run();
        } catch (RuntimeException e) {
            LOG.debug("Could not learn whether Redis has moved, so it is taken to be where it was", Failures.cause(e));
        } finally {
            due.set(Deadline.after(pause));
        }
    }
}
