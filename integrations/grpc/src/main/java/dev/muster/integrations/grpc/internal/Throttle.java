package dev.muster.integrations.grpc.internal;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import io.grpc.SynchronizationContext;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * Limits how often a step runs that goes through a whole service. Each endpoint may request it, so in a large service the
 * requests of a short time share one run, or the cost would be quadratic. It is used in the synchronization context.
 */
final class Throttle {
    private static final int LARGEST_UNTHROTTLED = 100;
    private static final long PAUSE_MICROS_PER_ENDPOINT = 20;

    private final SynchronizationContext context;
    private final ScheduledExecutorService timer;
    private final Runnable step;
    private SynchronizationContext.@Nullable ScheduledHandle next;

    Throttle(SynchronizationContext context, ScheduledExecutorService timer, Runnable step) {
        this.context = context;
        this.timer = timer;
        this.step = step;
    }

    void request(int endpoints) {
        if (endpoints <= LARGEST_UNTHROTTLED) {
            step.run();
        } else if (next == null || !next.isPending()) {
            next = context.schedule(step, endpoints * PAUSE_MICROS_PER_ENDPOINT, MICROSECONDS, timer);
        }
    }

    void cancel() {
        if (next != null) {
            next.cancel();
        }
    }
}
