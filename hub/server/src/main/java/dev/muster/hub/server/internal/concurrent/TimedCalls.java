package dev.muster.hub.server.internal.concurrent;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs a hook or a store call so that one which never returns cannot hold up its caller, or the lock it holds. */
public final class TimedCalls {
    private TimedCalls() {}

    /**
     * Runs {@code step} on a thread of its own, and interrupts it at the timeout or if the caller is interrupted.
     *
     * @param ifLate is given the result, on the step's thread, if it comes after the caller gave up
     */
    public static <T extends @Nullable Object> T call(Duration timeout, Callable<T> step, Consumer<T> ifLate)
            throws ExecutionException, TimeoutException {
        CompletableFuture<T> result = new CompletableFuture<>();
        Thread thread = Thread.ofVirtual().name("muster-hub-step").start(() -> {
            try {
                T value = step.call();
                if (!result.complete(value)) {
                    ifLate.accept(value);
                }
            } catch (Throwable failure) {
                result.completeExceptionally(new ExecutionException(failure));
            }
        });
        try {
            return result.get(timeout.toNanos(), NANOSECONDS);
        } catch (ExecutionException e) {
            throw (ExecutionException) requireNonNull(e.getCause());
        } catch (TimeoutException | InterruptedException e) {
            if (e instanceof InterruptedException) {
                Thread.currentThread().interrupt();
            }
            if (result.cancel(false)) {
                thread.interrupt();
            } else if (result.state() == Future.State.SUCCESS) {
                return result.resultNow();
            }
            throw new TimeoutException("no answer within " + Text.duration(timeout));
        }
    }

    public static <T extends @Nullable Object> T call(Duration timeout, Callable<T> step)
            throws ExecutionException, TimeoutException {
        return call(timeout, step, late -> {});
    }
}
