package dev.muster.node.runtime.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.node.runtime.internal.IoThread;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.IoEventLoop;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SingleThreadIoEventLoop;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandler;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;

/** A transport's event loops. */
public final class EventLoops {
    private EventLoops() {}

    /** Starts a loop for each two cores, since handlers run on the other threads. */
    public static EventLoopGroup start(String key, boolean epoll) {
        ThreadFactory threads = task -> new IoThread(task, "muster-" + key);
        int count = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
        return new MultiThreadIoEventLoopGroup(
                count, threads, epoll ? EpollIoHandler.newFactory() : NioIoHandler.newFactory()) {
            @Override
            protected IoEventLoop newChild(Executor executor, IoHandlerFactory handlers, Object... args) {
                // Netty lets an error end a loop, and then none of its channels is served again.
                return new SingleThreadIoEventLoop(this, executor, handlers) {
                    @Override
                    protected void run() {
                        IoThread.keepRunning(super::run);
                    }
                };
            }
        };
    }

    public static void stop(EventLoopGroup loops) throws InterruptedException {
        long millis = Outboxes.CLOSE_TIMEOUT.toMillis();
        loops.shutdownGracefully(0, millis, MILLISECONDS).await(millis);
    }
}
