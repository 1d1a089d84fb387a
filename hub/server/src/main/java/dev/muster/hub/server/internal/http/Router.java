package dev.muster.hub.server.internal.http;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the route of a request on one listener, or the error that tells its sender what to change. */
final class Router {
    /** HAProxy checks with OPTIONS, of the root unless it is given a path. These are the routes that answer it. */
    private static final Map<String, String> PROBED_BY_OPTIONS =
            Map.of("/", Wire.READY, "*", Wire.READY, Wire.READY, Wire.READY, Wire.HEALTH, Wire.HEALTH);

    private final List<Route> routes;
    private final List<Route> elsewhere;
    private final String otherListener;

    /** @param route null if there is none */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    record Match(@Nullable Route route, String[] segments) {}

    /** @param elsewhere the routes of {@code otherListener}, which is named to whoever asks for one of them here */
    Router(List<Route> routes, List<Route> elsewhere, String otherListener) {
        this.routes = List.copyOf(routes);
        this.elsewhere = List.copyOf(elsewhere);
        this.otherListener = otherListener;
    }

    /** The path of a request's target, as it was sent. A proxy may send a whole URL. */
    static String pathOf(String target) {
        int query = target.indexOf('?');
        String path = query < 0 ? target : target.substring(0, query);
        int authority = path.startsWith("/") ? -1 : path.indexOf("://");
        if (authority < 0) {
            return path;
        }
        int slash = path.indexOf('/', authority + 3);
        return slash < 0 ? "/" : path.substring(slash);
    }

    Match match(String method, String path) {
        String probed = method.equals("OPTIONS") ? PROBED_BY_OPTIONS.get(path) : null;
        String[] segments = Route.split(requireNonNullElse(probed, path));
        return new Match(find(routes, probed == null ? method : "GET", segments), segments);
    }

    private static @Nullable Route find(List<Route> routes, String method, String[] segments) {
        String wanted = method.equals("HEAD") ? "GET" : method;
        for (Route route : routes) {
            if (route.matches(segments) && route.method.equals(wanted)) {
                return route;
            }
        }
        return null;
    }

    Reply noRoute(String method, String[] segments, Dialect dialect) {
        Route misplaced = find(elsewhere, method, segments);
        if (misplaced != null) {
            return notFound(dialect, "wrong port: send " + method + " " + misplaced.path + " to " + otherListener);
        }
        String path = Text.quote(String.join("/", segments));
        String allowed = routes.stream()
                .filter(route -> route.matches(segments))
                .map(route -> route.method.equals("GET") ? "GET, HEAD" : route.method)
                .distinct()
                .collect(Collectors.joining(", "));
        if (!allowed.isEmpty()) {
            return dialect.error(new HubException(ErrorCode.METHOD_NOT_ALLOWED, path + " takes " + allowed), false)
                    .with("allow", allowed);
        }
        boolean trailingSlash = segments.length > 2 && segments[segments.length - 1].isEmpty();
        return dialect.noRoute(method, path)
                .orElseGet(() -> notFound(
                        dialect,
                        "no route " + path
                                + (trailingSlash
                                        ? ": leave out the trailing slash"
                                        : "; " + Wire.SERVICES + " lists the services")));
    }

    private static Reply notFound(Dialect dialect, String message) {
        return dialect.error(new HubException(ErrorCode.NOT_FOUND, message), false);
    }
}
