package dev.muster.node.runtime.internal;

import io.netty.util.concurrent.FastThreadLocalThread;

/** A thread that completes calls, and so must never wait for one. */
public final class IoThread extends FastThreadLocalThread {
    public IoThread(Runnable task, String name) {
        super(task, name);
        setDaemon(true);
    }

    public static void checkMayBlock() {
        if (currentThread() instanceof IoThread) {
            throw new IllegalStateException(
                    "an inline handler or a future's callback must not make a blocking call: use its async form, or another thread");
        }
    }
}
