package dev.muster.hub.server.internal.http;

import dev.muster.hub.server.internal.access.Access;

/** A method and a path, and what answers them. */
public final class Route {
    /** Answers a request, or throws what to answer. */
    public interface Handler {
        Response handle(Call call) throws Exception;
    }

    final String method;
    final String path;
    final Handler handler;
    final Access.Need need;
    private final boolean waits;
    private final String[] segments;
    private final RouteStats stats = new RouteStats();

    private Route(String method, String path, Handler handler, boolean waits, Access.Need need) {
        this.method = method;
        this.path = path;
        this.handler = handler;
        this.waits = waits;
        this.need = need;
        this.segments = split(path);
    }

    /** A route whose handler runs on the event loop, so it must be quick. It is given no body. */
    public static Route inline(String method, String path, Handler handler) {
        return new Route(method, path, handler, false, Access.Need.READER);
    }

    /** See {@link Response.Blocking}. */
    public static Route blocking(String method, String path, Handler handler) {
        return new Route(method, path, call -> new Response.Blocking(handler), true, Access.Need.READER);
    }

    /** A GET. See {@link Response.Costly}. */
    public static Route costly(String path, Handler handler) {
        return new Route("GET", path, call -> new Response.Costly(handler), true, Access.Need.READER);
    }

    /** This route, only for callers who may register. A route is otherwise for whoever may read. */
    public Route guarded() {
        return new Route(method, path, handler, waits, Access.Need.REGISTRANT);
    }

    /** This route, only for callers who may set rules, and never for a page of another site. */
    public Route forOperators() {
        return new Route(method, path, handler, waits, Access.Need.OPERATOR);
    }

    /** This route, for anyone, because it reveals nothing or checks a credential. */
    public Route unguarded() {
        return new Route(method, path, handler, waits, Access.Need.NOTHING);
    }

    public String method() {
        return method;
    }

    public String path() {
        return path;
    }

    /** Whether its requests always leave the event loop. */
    public boolean waits() {
        return waits;
    }

    public RouteStats stats() {
        return stats;
    }

    static String[] split(String path) {
        return path.split("/", -1);
    }

    /** Segments are compared as they were sent: no dots are resolved, and a trailing slash is another path. */
    boolean matches(String[] requested) {
        if (requested.length != segments.length) {
            return false;
        }
        for (int i = segments.length - 1; i >= 0; i--) {
            if (segments[i].startsWith("{") ? requested[i].isEmpty() : !segments[i].equals(requested[i])) {
                return false;
            }
        }
        return true;
    }

    int indexOf(String parameter) {
        for (int i = 0; i < segments.length; i++) {
            if (segments[i].length() == parameter.length() + 2
                    && segments[i].startsWith("{")
                    && segments[i].startsWith(parameter, 1)) {
                return i;
            }
        }
        throw new IllegalStateException("the route " + path + " has no parameter {" + parameter + "}");
    }
}
