package dev.muster.node.runtime.internal.transport;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.node.runtime.internal.IoThread;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.nio.NioIoHandler;
import java.util.concurrent.ThreadFactory;

/** A transport's event loops. */
public final class EventLoops {
    private EventLoops() {}

    /** Starts a loop for each two cores, since handlers run on the other threads. */
    public static EventLoopGroup start(String key, boolean epoll) {
        ThreadFactory threads = task -> new IoThread(task, "muster-" + key);
        int count = Math.max(1, Runtime.getRuntime().availableProcessors() / 2);
        return new MultiThreadIoEventLoopGroup(
                count, threads, epoll ? EpollIoHandler.newFactory() : NioIoHandler.newFactory());
    }

    public static void stop(EventLoopGroup loops) throws InterruptedException {
        long millis = Outboxes.CLOSE_TIMEOUT.toMillis();
        loops.shutdownGracefully(0, millis, MILLISECONDS).await(millis);
    }
}
