package dev.muster.hub.server.internal.http;

import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the route of a request on one listener, or the error that tells its sender what to change. */
public final class Router {
    private final List<Route> routes;
    private final List<Route> elsewhere;
    private final String otherListener;

    /** @param elsewhere the routes of {@code otherListener}, which is named to whoever asks for one of them here */
    public Router(List<Route> routes, List<Route> elsewhere, String otherListener) {
        this.routes = List.copyOf(routes);
        this.elsewhere = List.copyOf(elsewhere);
        this.otherListener = otherListener;
    }

    @Nullable
    Route find(String method, String[] segments) {
        return find(routes, method, segments);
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

    /** The methods that the path has here, as an {@code Allow} header lists them. */
    String allowed(String[] segments) {
        return routes.stream()
                .filter(route -> route.matches(segments))
                .map(route -> route.method.equals("GET") ? "GET, HEAD" : route.method)
                .distinct()
                .collect(Collectors.joining(", "));
    }

    HubException noRoute(String method, String[] segments) {
        Route misplaced = find(elsewhere, method, segments);
        if (misplaced != null) {
            return new HubException(
                    ErrorCode.NOT_FOUND, "wrong port: send " + method + " " + misplaced.path + " to " + otherListener);
        }
        String path = Text.quote(String.join("/", segments));
        String allowed = allowed(segments);
        if (!allowed.isEmpty()) {
            return new HubException(ErrorCode.METHOD_NOT_ALLOWED, path + " takes " + allowed);
        }
        boolean trailingSlash = segments.length > 2 && segments[segments.length - 1].isEmpty();
        return new HubException(
                ErrorCode.NOT_FOUND,
                "no route " + path
                        + (trailingSlash
                                ? ": leave out the trailing slash"
                                : "; " + Wire.SERVICES + " lists the services"));
    }
}
