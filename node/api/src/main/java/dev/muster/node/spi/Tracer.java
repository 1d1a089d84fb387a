package dev.muster.node.spi;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Sees each call that a node makes and each handler that it runs, and says which headers carry the trace. Thread-safe. It
 * must neither block nor throw.
 */
public interface Tracer {
    /** On the calling thread. The span may end on any. */
    Span startCall(String operation);

    /** On the handler's thread, where the span also ends. */
    Span startHandler(String operation, Map<String, String> headers);

    /** One call, or one run of a handler. */
    @FunctionalInterface
    interface Span {
        /** For a call: what to add to its headers, unless the caller has set them itself. */
        default Map<String, String> headers() {
            return Map.of();
        }

        /** Called once. */
        void end(@Nullable Throwable failure);
    }
}
