package dev.muster.node.runtime.internal.service;

import dev.muster.discovery.RegistryException;
import dev.muster.discovery.View;
import dev.muster.node.runtime.internal.IoThread;
import dev.muster.node.runtime.internal.limits.ByteBudget;
import dev.muster.node.runtime.internal.peer.Call;
import dev.muster.node.runtime.internal.peer.Envelope;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/** Holds a service's first calls, in order and within a byte budget, until its View has loaded. */
final class FirstCallQueue {
    private static final Duration POLL_INTERVAL = Duration.ofMillis(20);

    /** A call that can be started, or failed. */
    interface Waiting {
        Envelope envelope();

        void start();

        void notRun(Exception cause);
    }

    private final View view;
    private final ByteBudget budget;
    private final List<Waiting> queue = new ArrayList<>();
    private boolean draining;
    private volatile boolean done;

    FirstCallQueue(View view, long maxBytes) {
        this.view = view;
        this.budget = new ByteBudget(maxBytes);
    }

    /** Returns false if the call need not wait. */
    boolean offer(Waiting call) {
        if (done) {
            return false;
        }
        synchronized (this) {
            if (!draining && view.status() != View.Status.LOADING) {
                done = true;
                return false;
            }
            if (budget.tryTake(Call.heldBytes(call.envelope()))) {
                queue.add(call);
                if (!draining) {
                    draining = true;
                    Thread.ofVirtual().name("muster-first-calls").start(() -> IoThread.keepRunning(this::drain));
                }
                return true;
            }
        }
        call.notRun(new IOException("the calls that wait for the registry are at this node's maxQueuedBytes"));
        return true;
    }

    private void drain() {
        for (boolean more = true; more; more = hasMore()) {
            try {
                view.awaitLoaded(POLL_INTERVAL);
                take(call -> true).forEach(Waiting::start);
            } catch (RegistryException | InterruptedException e) {
                Exception cause = e.getCause() instanceof Exception known
                        ? known
                        : new IOException("the registry has not answered", e);
                take(call -> view.status() == View.Status.CLOSED
                                || !call.envelope().isWanted())
                        .forEach(call -> call.notRun(cause));
            }
        }
    }

    private synchronized List<Waiting> take(Predicate<Waiting> which) {
        List<Waiting> taken = new ArrayList<>();
        queue.removeIf(call -> which.test(call) && taken.add(call));
        taken.forEach(call -> budget.release(Call.heldBytes(call.envelope())));
        return taken;
    }

    private synchronized boolean hasMore() {
        draining = !queue.isEmpty();
        return draining;
    }
}
