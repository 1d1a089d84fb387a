package dev.muster.node.testkit;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.node.CallException;
import dev.muster.node.Message;
import dev.muster.node.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Sends numbered messages faster than they are handled, and keeps what became of each at both ends. */
final class SendFlood {
    private static final int MAX_SENDS = 5000;
    private static final int BURST = 100;

    /** Those that have left before the test goes on, which is far more than a lane holds. */
    private static final int BACKLOG = 1000;

    private static final long HANDLER_NANOS = MICROSECONDS.toNanos(50);

    private final AtomicIntegerArray runs = new AtomicIntegerArray(MAX_SENDS);
    private final List<CompletableFuture<Boolean>> succeeded = new ArrayList<>();
    private volatile boolean stopped;

    /** Spins, since an inline handler must not block. */
    String handle(Message<String> request) {
        runs.incrementAndGet(Integer.parseInt(request.body().strip()));
        for (long start = System.nanoTime(); System.nanoTime() - start < HANDLER_NANOS; ) {
            Thread.onSpinWait();
        }
        return "";
    }

    /** Returns once a backlog has left, and sends on meanwhile. */
    Future<?> start(Target target) throws InterruptedException {
        return start(target, true);
    }

    /** For a handler that is stuck, behind which a transport with receipts completes no send. */
    Future<?> startWithoutWaiting(Target target) throws InterruptedException {
        return start(target, false);
    }

    private Future<?> start(Target target, boolean awaitsLeaving) throws InterruptedException {
        CountDownLatch backlog = new CountDownLatch(1);
        Future<?> sending = FleetCases.async(() -> {
            while (!stopped && succeeded.size() < MAX_SENDS) {
                for (int i = 0; i < BURST; i++) {
                    // Padded, so that the backlog is more than one read of a socket.
                    succeeded.add(target.sendAsync(FleetCases.WORK, succeeded.size() + " ".repeat(100))
                            .handle((nothing, failure) -> isSuccess(failure)));
                }
                if (awaitsLeaving && succeeded.size() <= BACKLOG) {
                    succeeded.getLast().get();
                }
                if (succeeded.size() >= BACKLOG) {
                    backlog.countDown();
                    Thread.sleep(1);
                }
            }
            return succeeded.size();
        });
        assertThat(backlog.await(1, MINUTES)).isTrue();
        return sending;
    }

    private static boolean isSuccess(@Nullable Throwable failure) {
        if (failure == null) {
            return true;
        }
        if (failure instanceof CallException known && known.outcome() == CallException.Outcome.NOT_RUN) {
            return false;
        }
        throw new AssertionError("a send may fail only as not run", failure);
    }

    void stop(Future<?> sending) throws Exception {
        stopped = true;
        sending.get();
    }

    long failed() {
        return succeeded.stream().filter(send -> !send.join()).count();
    }

    /** The sends that succeeded and did not run. Asserts that none ran twice, and that none which failed ran at all. */
    long lost() {
        assertThat(numbers().filter(i -> runs.get(i) > (succeeded.get(i).join() ? 1 : 0)))
                .isEmpty();
        return numbers()
                .filter(i -> succeeded.get(i).join() && runs.get(i) == 0)
                .count();
    }

    private IntStream numbers() {
        return IntStream.range(0, succeeded.size());
    }
}
