package dev.muster.node.runtime.internal.dispatch;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A handler over bytes. */
@FunctionalInterface
public interface RawHandler {
    /** Null is an empty reply. The buffer is over an array, which is not copied. */
    @Nullable
    ByteBuffer respond(RawRequest request) throws Exception;

    /** Thrown by a responder that has done nothing, so that its caller may go elsewhere. */
    final class Refusal extends Exception {
        public Refusal(String why) {
            super(why);
        }
    }
}
