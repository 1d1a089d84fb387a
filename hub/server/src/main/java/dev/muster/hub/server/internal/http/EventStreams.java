package dev.muster.hub.server.internal.http;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.limits.Quota;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** The open event streams of both listeners: their number, their keep-alives and their end. Thread-safe. */
public final class EventStreams {
    private static final int MOMENTS_PER_PERIOD = 50;

    private final Quota watches;
    private final long keepAliveMillis;
    private final Map<EventStream, Future<?>> keepAlives = new ConcurrentHashMap<>();
    private volatile boolean ending;

    EventStreams(Quota watches, Duration keepAlive) {
        this.watches = watches;
        this.keepAliveMillis = keepAlive.toMillis();
    }

    Quota quota() {
        return watches;
    }

    public int count() {
        return keepAlives.size();
    }

    /** Makes a stream, or throws the refusal to answer. Call on the connection's loop. */
    EventStream open(
            Connection connection,
            Sender sender,
            Access.Need need,
            String namespace,
            boolean chunked,
            boolean keepAlive) {
        if (ending) {
            throw HubException.notReady("the hub is stopping");
        }
        watches.acquire(sender.client(), 1);
        EventStream stream = new EventStream(connection, sender, need, namespace, chunked, keepAlive, this::release);
        // The keep-alives fall on a few moments of each period, so that a loop wakes once for many streams.
        long early = Math.floorMod(
                NANOSECONDS.toMillis(System.nanoTime()), Math.max(1, keepAliveMillis / MOMENTS_PER_PERIOD));
        keepAlives.put(
                stream,
                connection.loop.events.scheduleAtFixedRate(
                        stream::sendKeepAlive, keepAliveMillis - early, keepAliveMillis, MILLISECONDS));
        return stream;
    }

    void serve(EventStream stream, Consumer<EventStream> serve) {
        boolean served = false;
        try {
            serve.accept(stream);
            served = true;
        } finally {
            // The hub may have begun to stop, or revoked the token, before the stream was in the map.
            if (!served || ending || !isAuthorized(stream)) {
                stream.endNow();
            }
        }
    }

    private static boolean isAuthorized(EventStream stream) {
        return stream.sender
                .access()
                .admits(stream.need, stream.sender.authorization(), stream.sender.caller(), stream.namespace);
    }

    private void release(EventStream stream) {
        requireNonNull(keepAlives.remove(stream)).cancel(false);
        watches.release(stream.client(), 1);
    }

    /** Ends each stream whose request would be refused now, so that a revoked token reads no more. */
    void endUnauthorized() {
        keepAlives.keySet().stream()
                .filter(stream -> !isAuthorized(stream))
                .forEach(stream -> stream.loop().execute(stream::endNow));
    }

    /** Ends every stream with this last event. */
    public void endAllWith(Body event) {
        keepAlives
                .keySet()
                .forEach(stream -> stream.loop().execute(() -> {
                    stream.write(event);
                    stream.endNow();
                }));
    }

    /** Ends every stream with no event, and refuses new ones, so that no watch holds up the shutdown. */
    public void endAll() {
        ending = true;
        keepAlives.keySet().forEach(stream -> stream.loop().execute(stream::endNow));
    }
}
