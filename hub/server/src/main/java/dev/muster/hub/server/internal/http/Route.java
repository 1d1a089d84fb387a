package dev.muster.hub.server.internal.http;

import dev.muster.hub.server.internal.access.Access;
import java.util.List;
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

    /**
     * What a request may carry besides its path and its headers.
     *
     * @param isChecked false if the route may be sent anything
     */
    record Input(boolean isChecked, List<String> query, boolean takesBody) {
        static final Input NONE = new Input(true, List.of(), false);
        static final Input ANY = new Input(false, List.of(), true);
    }

    final String method;
    final String path;
    final Action action;
    final Access.Need need;
    final Input input;
    final AtomicInteger underWay = new AtomicInteger();
    private final String[] segments;
    private final Answers answers = new Answers();

    private Route(String method, String path, Action action) {
        this(method, path, action, Access.Need.READER, Input.NONE);
    }

    private Route(String method, String path, Action action, Access.Need need, Input input) {
        this.input = input;
        this.method = method;
        this.path = path;
        this.action = action;
        this.need = need;
        this.segments = split(path);
    }

    /** A GET that is answered on the event loop, so it must be quick. */
    public static Route lookup(String path, Handler handler) {
        return new Route("GET", path, new Action.Inline(handler));
    }

    /** As {@link #lookup}, for a POST that takes no body. */
    public static Route quick(String path, Handler handler) {
        return new Route("POST", path, new Action.Inline(handler));
    }

    /** A route that is given the request's body and a virtual thread. */
    public static Route blocking(String method, String path, Handler handler) {
        return new Route(method, path, new Action.Blocking(handler));
    }

    public static Route stream(String path, StreamHandler handler) {
        return new Route("GET", path, new Action.Streaming(handler));
    }

    /** This route, only for callers who may register. A route is otherwise for whoever may read. */
    public Route guarded() {
        return new Route(method, path, action, Access.Need.REGISTRANT, input);
    }

    /** This route, for anyone: it tells nothing, or it checks a credential. */
    public Route unguarded() {
        return new Route(method, path, action, Access.Need.NOTHING, input);
    }

    /** This route, taking these query parameters. A route refuses any other. */
    public Route withQuery(String... names) {
        return new Route(method, path, action, need, new Input(true, List.of(names), input.takesBody()));
    }

    /** This route, whose handler reads the body. A route otherwise refuses a body that asks for something. */
    public Route withBody() {
        return new Route(method, path, action, need, new Input(true, input.query(), true));
    }

    /** This route, with its query and body left unchecked: browsers and probes add their own, and extensions define theirs. */
    public Route withAnyInput() {
        return new Route(method, path, action, need, Input.ANY);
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
