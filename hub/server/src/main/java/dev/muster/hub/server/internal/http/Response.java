package dev.muster.hub.server.internal.http;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;

/** What a handler returns: the answer itself, or the way to get it. */
public sealed interface Response
        permits Reply, Response.Blocking, Response.Costly, Response.Deferred, Response.LongPoll, Response.Events {
    /** Reads the request's body, and runs a handler on a virtual thread. It runs to its end even if the client goes. */
    record Blocking(Route.Handler handler) implements Response {}

    /** Runs a handler that only reads, and takes long. Clients take turns on one thread, which leaves the other cores to the rest. */
    record Costly(Route.Handler handler) implements Response {}

    /** Answers when the stage completes. No thread waits for it. */
    record Deferred(CompletionStage<Reply> reply) implements Response {}

    /** As {@link Deferred}, for a wait that counts as a watch. It is cancelled if the client goes. */
    record LongPoll(CompletableFuture<Reply> reply) implements Response {}

    /** Answers with server-sent events. {@code serve} is given the stream, on its event loop. */
    record Events(Consumer<EventStream> serve) implements Response {}
}
