package dev.muster.node;

import org.jspecify.annotations.Nullable;

/** Serves one {@link Operation}, for every kind of call. */
@FunctionalInterface
public interface Handler<I, O> {
    /**
     * Returns the reply, or null for an empty one; it is dropped if the caller wants none. Whatever this throws fails the
     * caller, who sees its class and message.
     */
    @Nullable
    O handle(Message<I> request) throws Exception;
}
