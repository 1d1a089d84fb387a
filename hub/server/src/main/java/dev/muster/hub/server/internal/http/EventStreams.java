package dev.muster.hub.server.internal.http;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.core.http.HttpVersion;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The open event streams of both listeners: their number, their keep-alives and their end. */
public final class EventStreams {
    private static final int MOMENTS_PER_PERIOD = 50;

    private final Vertx vertx;
    private final Settings settings;
    private final Map<EventStream, Watch> watches = new ConcurrentHashMap<>();
    private volatile boolean ending;

    private record Watch(long keepAliveTimer, BooleanSupplier isAuthorized) {}

    EventStreams(Vertx vertx, Settings settings) {
        this.vertx = vertx;
        this.settings = settings;
    }

    public int count() {
        return watches.size();
    }

    void open(
            Connection connection,
            HttpServerRequest request,
            Executor loop,
            BooleanSupplier isAuthorized,
            Consumer<EventStream> serve) {
        if (ending) {
            throw HubException.notReady("the hub is stopping");
        }
        if (count() >= settings.number(Setting.MAX_WATCHES)) {
            throw settings.limitReached(ErrorCode.UNAVAILABLE, Setting.MAX_WATCHES, "too many open watches");
        }
        HttpServerResponse response = request.response()
                .putHeader("content-type", "text/event-stream")
                .putHeader("cache-control", "no-cache")
                // Otherwise nginx holds events back until they fill a buffer.
                .putHeader("x-accel-buffering", "no");
        if (request.version() == HttpVersion.HTTP_1_0) {
            // It has no chunks, so only the end of the connection can end the stream.
            response.bodyEndHandler(unused -> request.connection().close());
        }
        if (request.method().equals(HttpMethod.HEAD) || response.closed()) {
            response.end();
            return;
        }
        EventStream stream = new EventStream(connection, response.setChunked(true), loop, this::release);
        long period = settings.number(Setting.KEEP_ALIVE_MS);
        long keepAlive = vertx.setPeriodic(firstKeepAliveMillis(period), period, timer -> stream.keepAlive());
        watches.put(stream, new Watch(keepAlive, isAuthorized));
        serve.accept(stream);
        // Either may have changed on another thread before the stream was in the map.
        if (ending || !isAuthorized.getAsBoolean()) {
            stream.endNow();
        }
    }

    /** Brings the keep-alives together at a few moments of each period, so that a loop wakes once for many streams. */
    private static long firstKeepAliveMillis(long period) {
        return period
                - Math.floorMod(NANOSECONDS.toMillis(System.nanoTime()), Math.max(1, period / MOMENTS_PER_PERIOD));
    }

    private void release(EventStream stream) {
        Watch watch = watches.remove(stream);
        if (watch != null) {
            vertx.cancelTimer(watch.keepAliveTimer());
        }
    }

    /** Ends each stream whose request would be refused now, so that a revoked token reads no more. */
    void endUnauthorized() {
        watches.forEach((stream, watch) -> {
            if (!watch.isAuthorized().getAsBoolean()) {
                stream.loop().execute(stream::endNow);
            }
        });
    }

    /** Ends every stream with this last event. */
    public void endAllWith(Buffer event) {
        watches.keySet()
                .forEach(stream -> stream.loop().execute(() -> {
                    stream.write(event);
                    stream.endNow();
                }));
    }

    /** Ends every stream with no event, and refuses new ones, so that no watch holds up the listeners' drain. */
    public void endAll() {
        ending = true;
        watches.keySet().forEach(stream -> stream.loop().execute(stream::endNow));
    }
}
