package dev.muster.hub.server.internal.http;

import dev.muster.hub.server.internal.access.Access;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

/** A method and a path, and what answers them. */
public final class Route {
    /** Answers a request, or throws what to answer. */
    public interface Handler {
        Reply handle(Call call) throws Exception;
    }

    /** Checks a request, and returns what to do with the event stream that answers it. Both run on the event loop. */
    public interface StreamHandler {
        Consumer<EventStream> accept(Call call);
    }

    /** Where and how a route runs. */
    sealed interface Action {
        record Inline(Handler handler) implements Action {}

        record Blocking(Handler handler) implements Action {}

        record Streaming(StreamHandler handler) implements Action {}
    }

    final String method;
    final String path;
    final Action action;
    final Access.Need need;
    final AtomicInteger underWay = new AtomicInteger();
    private final String[] segments;
    private final Answers answers = new Answers();

    private Route(String method, String path, Action action, Access.Need need) {
        this.method = method;
        this.path = path;
        this.action = action;
        this.need = need;
        this.segments = split(path);
    }

    /** A GET that is answered on the event loop, so it must be quick. */
    public static Route lookup(String path, Handler handler) {
        return new Route("GET", path, new Action.Inline(handler), Access.Need.READER);
    }

    /** As {@link #lookup}, for a POST that seldom has a body. With one, it is given a virtual thread. */
    public static Route quick(String path, Handler handler) {
        return new Route("POST", path, new Action.Inline(handler), Access.Need.READER);
    }

    /** A route that is given the request's body and a virtual thread. */
    public static Route blocking(String method, String path, Handler handler) {
        return new Route(method, path, new Action.Blocking(handler), Access.Need.READER);
    }

    public static Route stream(String path, StreamHandler handler) {
        return new Route("GET", path, new Action.Streaming(handler), Access.Need.READER);
    }

    /** This route, only for callers who may register. A route is otherwise for whoever may read. */
    public Route guarded() {
        return new Route(method, path, action, Access.Need.REGISTRANT);
    }

    /** This route, for anyone: it tells nothing, or it checks a credential. */
    public Route unguarded() {
        return new Route(method, path, action, Access.Need.NOTHING);
    }

    public String method() {
        return method;
    }

    public String path() {
        return path;
    }

    public boolean blocks() {
        return action instanceof Action.Blocking;
    }

    public Answers answers() {
        return answers;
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
