package dev.muster.node.runtime.internal.observe;

import static java.util.Objects.requireNonNullElse;

import dev.muster.node.spi.Tracer;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The tracer of a node that has none: it records nothing, and passes a request's W3C trace context on to the calls that its handler makes. */
public final class TraceRelay implements Tracer {
    private static final String PARENT = "traceparent";
    private static final String STATE = "tracestate";
    private static final Pattern VALID_PARENT = Pattern.compile(
            "(?!ff)[0-9a-f]{2}-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}(-[!-~]{0,200})?");
    private static final Pattern VALID_STATE = Pattern.compile("[ -~\t]{1,512}");
    private static final Span NOTHING = failure -> {};
    private static final ThreadLocal<@Nullable Span> CURRENT = new ThreadLocal<>();

    /** Until a trace has come by, no thread pays for the thread-local. */
    private static volatile boolean inUse;

    private record Context(Map<String, String> headers) implements Span {
        @Override
        public void end(@Nullable Throwable failure) {}
    }

    @Override
    public Span startCall(String operation) {
        return inUse ? requireNonNullElse(CURRENT.get(), NOTHING) : NOTHING;
    }

    @Override
    public Span startHandler(String operation, Map<String, String> headers) {
        String parent = headers.get(PARENT);
        return parent == null || !VALID_PARENT.matcher(parent).matches()
                ? NOTHING
                : enter(parent, headers.getOrDefault(STATE, ""));
    }

    private static Span enter(String parent, String state) {
        inUse = true;
        CURRENT.set(new Context(
                VALID_STATE.matcher(state).matches() ? Map.of(PARENT, parent, STATE, state) : Map.of(PARENT, parent)));
        return failure -> CURRENT.remove();
    }
}
