package dev.muster.tests.torture;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Steps that are taken in order, by a thread that has other work and so waits for none of them. */
final class Procedure {
    private final Deque<Step> steps = new ArrayDeque<>();

    private record Step(String awaited, BooleanSupplier isDone) {}

    void then(Runnable action) {
        thenAwait("its turn", () -> {
            action.run();
            return true;
        });
    }

    void thenAwait(String awaited, BooleanSupplier isDone) {
        steps.add(new Step(awaited, isDone));
    }

    /** Starts a task when its turn comes, and goes on once that has succeeded. */
    void thenStart(String awaited, Supplier<Future<?>> task) {
        List<Future<?>> started = new ArrayList<>();
        then(() -> started.add(task.get()));
        thenAwait(awaited, () -> {
            Future<?> running = started.getFirst();
            if (running.state() == Future.State.FAILED) {
                throw new IllegalStateException(awaited + " failed", running.exceptionNow());
            }
            return running.isDone();
        });
    }

    void advance() {
        while (!steps.isEmpty() && steps.element().isDone.getAsBoolean()) {
            steps.remove();
        }
    }

    /** What it waits for; empty once every step is done. */
    Optional<String> nextStep() {
        return Optional.ofNullable(steps.peek()).map(Step::awaited);
    }
}
