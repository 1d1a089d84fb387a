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
            LOG.warn("A step of {} failed", currentThread().getName(), failure);
        }
    }

    public static void checkMayBlock() {
        if (currentThread() instanceof IoThread) {
            throw new IllegalStateException(
                    "an inline handler or a future's callback must not make a blocking call: use its async form, or another thread");
        }
    }
}
