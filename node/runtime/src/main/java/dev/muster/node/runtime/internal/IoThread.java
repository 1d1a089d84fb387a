package dev.muster.node.runtime.internal;

import io.netty.util.concurrent.FastThreadLocalThread;

/** A thread that completes calls, and so must never wait for one. */
public final class IoThread extends FastThreadLocalThread {
    public IoThread(Runnable task, String name) {
        super(task, name);
        setDaemon(true);
    }
}
