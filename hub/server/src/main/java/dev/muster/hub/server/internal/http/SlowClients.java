package dev.muster.hub.server.internal.http;

import dev.muster.discovery.internal.Deadline;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.HttpServerRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Closes one event loop's connections that dawdle: over the read timeout for their first request's head or for any body,
 * or over the idle timeout between requests. A periodic sweep does it, so a request pays for no timer.
 */
final class SlowClients {
    private final Duration sweepInterval;
    private final long readSweeps;
    private final long idleSweeps;
    private final IdentityHashMap<HttpConnection, Activity> connections = new IdentityHashMap<>();

    private static final class Activity {
        private @Nullable HttpServerRequest latest;
        private long sweepsWaited;
    }

    SlowClients(Settings settings) {
        Duration read = settings.duration(Setting.READ_TIMEOUT_MS);
        Duration idle = settings.duration(Setting.IDLE_TIMEOUT_MS);
        sweepInterval =
                Duration.ofMillis(Math.clamp(Deadline.shorter(read, idle).toMillis() / 10, 1, 1000));
        readSweeps = read.dividedBy(sweepInterval);
        idleSweeps = idle.dividedBy(sweepInterval);
    }

    Duration sweepInterval() {
        return sweepInterval;
    }

    void connected(HttpConnection connection) {
        connections.put(connection, new Activity());
        connection.closeHandler(unused -> connections.remove(connection));
    }

    /** False for a connection that was never taken in, or has gone. */
    boolean requested(HttpServerRequest request) {
        Activity activity = connections.get(request.connection());
        if (activity != null) {
            activity.latest = request;
            activity.sweepsWaited = 0;
        }
        return activity != null;
    }

    void sweep() {
        List<HttpConnection> overdue = new ArrayList<>();
        connections.forEach((connection, activity) -> {
            HttpServerRequest request = activity.latest;
            boolean reading = request == null || !request.isEnded();
            if (request != null && !reading && !request.response().ended()) {
                activity.sweepsWaited = 0;
            } else if (++activity.sweepsWaited > (reading ? readSweeps : idleSweeps)) {
                overdue.add(connection);
            }
        });
        overdue.forEach(HttpConnection::close);
    }
}
