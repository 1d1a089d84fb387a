package dev.muster.cli.proxy;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.netty.channel.Channel;
import io.netty.util.concurrent.EventExecutor;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One event loop's connections to providers that are between requests, by address and use of TLS. */
final class IdleUpstreams {
    /**
     * A request that meets a provider's own idle timeout is lost, and cannot be shown to be unsent. So this is below the
     * timeout of every common server, the shortest of which is 2 s.
     */
    private static final long MAX_IDLE_NANOS = SECONDS.toNanos(1);

    private final Map<Key, Deque<Idle>> idle = new HashMap<>();

    record Key(String host, int port, boolean tls) {}

    private record Idle(UpstreamConnection upstream, long sinceNanos) {
        boolean isUsable() {
            return upstream.channel.isActive() && upstream.isClean() && System.nanoTime() - sinceNanos < MAX_IDLE_NANOS;
        }
    }

    IdleUpstreams(EventExecutor loop) {
        var unused = loop.scheduleWithFixedDelay(this::closeOld, MAX_IDLE_NANOS, MAX_IDLE_NANOS / 4, NANOSECONDS);
    }

    void put(Key key, UpstreamConnection upstream) {
        idle.computeIfAbsent(key, absent -> new ArrayDeque<>()).addLast(new Idle(upstream, System.nanoTime()));
    }

    /** The one that was used last, so that those which are not needed grow old. */
    @Nullable
    Channel take(Key key) {
        Deque<Idle> connections = idle.get(key);
        while (connections != null && !connections.isEmpty()) {
            Idle newest = connections.removeLast();
            if (newest.isUsable()) {
                return newest.upstream().channel;
            }
            var unused = newest.upstream().channel.close();
        }
        return null;
    }

    private void closeOld() {
        for (Deque<Idle> connections : idle.values()) {
            while (!connections.isEmpty() && !connections.getFirst().isUsable()) {
                var unused = connections.removeFirst().upstream().channel.close();
            }
        }
        idle.values().removeIf(Deque::isEmpty);
    }
}
