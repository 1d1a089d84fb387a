package dev.muster.cli.demo;

import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.concurrent.Monitor;
import dev.muster.node.Operation;
import dev.muster.node.Target;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** A steady stream of numbered calls, none of which is ever repeated here. */
public final class Load {
    public static final int MAX_CALLS = 100_000_000;

    static final Operation<String, String> PLACE_ORDER = Operation.text("place-order");

    private static final Duration LONGEST_RUN = Duration.ofHours(2);

    private final Target service;
    private final AtomicInteger sent = new AtomicInteger();
    private final AtomicInteger failed = new AtomicInteger();
    private final AtomicReference<@Nullable Throwable> firstFailure = new AtomicReference<>();
    private final BitSet answered = new BitSet();
    private final Monitor monitor = new Monitor();
    private final Deadline ends = Deadline.after(LONGEST_RUN);
    private final List<Thread> callers = new ArrayList<>();
    private volatile int awaited = Integer.MAX_VALUE;
    private volatile boolean stopped;

    Load(Target service, int concurrency) {
        this.service = service;
        for (int i = 0; i < concurrency; i++) {
            callers.add(Thread.ofVirtual().name("demo-caller").start(this::keepCalling));
        }
    }

    private void keepCalling() {
        while (!stopped && sent.get() < MAX_CALLS && !ends.hasPassed()) {
            int number = sent.getAndIncrement();
            if (number + 1 == awaited) {
                monitor.signal();
            }
            try {
                int echoed = Integer.parseInt(service.call(PLACE_ORDER, String.valueOf(number)));
                if (echoed != number) {
                    throw new IllegalStateException("call " + number + " got the reply to " + echoed);
                }
                try (var held = monitor.enter()) {
                    answered.set(number);
                }
            } catch (RuntimeException e) {
                firstFailure.compareAndSet(null, e);
                failed.incrementAndGet();
            }
        }
    }

    void awaitSent(int count) throws InterruptedException {
        awaited = count;
        monitor.await(ends, () -> sent.get() >= count);
    }

    /** Each call has a deadline, so this ends. */
    void stop() throws InterruptedException {
        stopped = true;
        for (Thread caller : callers) {
            caller.join();
        }
    }

    int sent() {
        return sent.get();
    }

    int failed() {
        return failed.get();
    }

    /** Once stopped. */
    BitSet answered() {
        return answered;
    }

    Optional<Throwable> firstFailure() {
        return Optional.ofNullable(firstFailure.get());
    }
}
