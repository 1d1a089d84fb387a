package dev.muster.hub.testkit;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;

/** A place where a thread stops until a test lets it on. */
public final class Gate implements AutoCloseable {
    private static final long LIMIT_SECONDS = 60;

    private final CountDownLatch reached = new CountDownLatch(1);
    private final Semaphore opened = new Semaphore(0);

    public Gate() {}

    /** Stops here until the gate opens, for a minute at most. Like a request on the wire, it cannot be interrupted. */
    public void pass() {
        reached.countDown();
        boolean interrupted = false;
        long deadline = System.nanoTime() + SECONDS.toNanos(LIMIT_SECONDS);
        while (true) {
            try {
                if (opened.tryAcquire(deadline - System.nanoTime(), NANOSECONDS)) {
                    opened.release();
                }
                break;
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Waits until a thread has come to the gate. */
    public void awaitReached() throws InterruptedException {
        if (!reached.await(LIMIT_SECONDS, SECONDS)) {
            throw new AssertionError("no thread came to the gate");
        }
    }

    /** Lets every thread through, now and later. */
    public void open() {
        opened.release();
    }

    /** Opens the gate, so that a failed test leaves no thread behind. */
    @Override
    public void close() {
        open();
    }
}
