package dev.muster.hub.server.internal.http;

import dev.muster.hub.protocol.HubException;
import io.netty.handler.codec.http.HttpRequest;
import java.util.Optional;

/** How the protocol on one listener differs from plain routes: where its requests put things, and how it words an error. */
public interface Dialect {
    /** The hub's own. */
    Dialect NATIVE = (error, isRead) -> Reply.of(error);

    /**
     * Rewrites a request, so that a token is in {@code Authorization: Bearer} and a namespace in the query. It runs on an event
     * loop, and leaves alone what it cannot read.
     */
    default void adapt(HttpRequest request) {}

    Reply error(HubException error, boolean isRead);

    /** Empty to answer as the hub's own API does. The path is quoted. */
    default Optional<Reply> noRoute(String method, String path) {
        return Optional.empty();
    }
}
