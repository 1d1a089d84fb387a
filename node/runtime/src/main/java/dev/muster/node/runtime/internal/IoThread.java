package dev.muster.node.runtime.internal;

import io.netty.util.concurrent.FastThreadLocalThread;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A thread that completes calls, and so must never wait for one. */
public final class IoThread extends FastThreadLocalThread {
    private static final Logger LOG = LoggerFactory.getLogger(IoThread.class);

    public IoThread(Runnable task, String name) {
        super(task, name);
        setDaemon(true);
    }

    /** Runs one step of a thread that much else depends on. A failure is logged, and does not end the thread. */
    public static void guard(Runnable step) {
        try {
            step.run();
        } catch (Throwable failure) {
            report(failure);
        }
    }

    /** Runs a loop, and starts it again whenever it runs out of memory. If its thread died, the node would be up but mute. */
    public static void keepRunning(Runnable loop) {
        while (true) {
            try {
                loop.run();
                return;
            } catch (OutOfMemoryError full) {
                report(full);
            }
        }
    }

    private static void report(Throwable failure) {
        try {
            LOG.error("A step of {} failed", currentThread().getName(), failure);
        } catch (OutOfMemoryError full) {
            // Logging needs memory too, and the thread matters more than the line.
        }
    }

    public static boolean mayBlock() {
        return !(currentThread() instanceof IoThread);
    }

    public static void checkMayBlock() {
        if (!mayBlock()) {
            throw new IllegalStateException(
                    "an inline handler or a future's callback must not make a blocking call: use its async form, or another thread");
        }
    }
}
