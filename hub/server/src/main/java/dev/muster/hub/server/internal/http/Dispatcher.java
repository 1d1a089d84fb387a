package dev.muster.hub.server.internal.http;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.access.TlsCaller;
import io.netty.util.AsciiString;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Takes the requests of one event loop to their routes, and their answers back. */
final class Dispatcher {
    private static final byte[] NO_BODY = {};
    private static final CharSequence NO_STORE = AsciiString.cached("no-store");

    /** HAProxy checks with OPTIONS, of the root unless it is given a path. These are the routes that answer it. */
    private static final Map<String, String> PROBED_BY_OPTIONS =
            Map.of("/", Wire.READY, "*", Wire.READY, Wire.READY, Wire.READY, Wire.HEALTH, Wire.HEALTH);

    private final Connections connections;
    private final Access access;
    private final Executor loop;
    private final EventStreams streams;
    private final BlockingCalls blocking;
    private final RequestBodies bodies;

    Dispatcher(
            Connections connections,
            RequestBodies bodies,
            Access access,
            Executor loop,
            EventStreams streams,
            BlockingCalls blocking) {
        this.connections = connections;
        this.access = access;
        this.loop = loop;
        this.streams = streams;
        this.blocking = blocking;
        this.bodies = bodies;
    }

    /** @param router null until the hub has started */
    void take(Connection connection, HttpServerRequest request, BrowserGuard guard, @Nullable Router router) {
        connection.requested(request);
        if (connection.isSurplus) {
            request.endHandler(unused -> request.connection().close());
            request.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
            send(request, Reply.error(connections.tooMany()));
        } else if (connection.isBehind()) {
            // Vert.x would go on answering pipelined requests, however many answers were unread.
            request.pause();
            connection.onRoom(() -> {
                connection.onRoom(Connection.NOTHING);
                loop.execute(() -> {
                    if (!request.response().closed()) {
                        dispatch(connection, request, guard, router);
                        request.resume();
                    }
                });
            });
        } else {
            dispatch(connection, request, guard, router);
        }
    }

    private void dispatch(
            Connection connection, HttpServerRequest request, BrowserGuard guard, @Nullable Router router) {
        try {
            guard.check(request);
            if (router == null) {
                throw HubException.notReady("the hub is starting");
            }
            String path = requireNonNullElse(request.path(), "");
            String method = request.method().name();
            if (request.method().equals(HttpMethod.OPTIONS) && PROBED_BY_OPTIONS.containsKey(path)) {
                path = PROBED_BY_OPTIONS.get(path);
                method = "GET";
            }
            String[] segments = Route.split(path);
            Route route = route(request, router, method, segments);
            serve(connection, request, route, segments);
        } catch (Throwable failure) {
            send(request, Reply.error(failure));
        }
    }

    private void serve(Connection connection, HttpServerRequest request, Route route, String[] segments) {
        try {
            TlsCaller caller = TlsCaller.of(request.isSSL() ? request.sslSession() : null);
            String authorization = request.getHeader(HttpHeaders.AUTHORIZATION);
            access.admit(route.need, authorization, caller);
            Function<byte[], Call> call = body -> new Call(route, segments, request, bodies, body, caller, access);
            switch (route.action) {
                case Route.Action.Inline inline
                when request.method().equals(HttpMethod.POST) && hasBody(request) ->
                    serveBlocking(connection, request, route, inline.handler(), call);
                case Route.Action.Inline inline ->
                    send(connection, request, route, inline.handler().handle(call.apply(NO_BODY)));
                case Route.Action.Streaming streaming -> {
                    streams.open(
                            connection,
                            request,
                            loop,
                            () -> access.admits(route.need, authorization, caller),
                            streaming.handler().accept(call.apply(NO_BODY)));
                    route.answers().answered(200);
                }
                case Route.Action.Blocking action -> serveBlocking(connection, request, route, action.handler(), call);
            }
        } catch (Throwable failure) {
            send(connection, request, route, Reply.error(failure));
        }
    }

    private void serveBlocking(
            Connection connection,
            HttpServerRequest request,
            Route route,
            Route.Handler handler,
            Function<byte[], Call> call) {
        bodies.read(
                request,
                (body, release) -> blocking.start(
                        route,
                        handler,
                        call.apply(body),
                        reply -> loop.execute(() -> {
                            release.run();
                            send(connection, request, route, reply);
                        })),
                refusal -> send(connection, request, route, Reply.error(refusal)));
    }

    private static boolean hasBody(HttpServerRequest request) {
        String length = request.getHeader(HttpHeaders.CONTENT_LENGTH);
        return length != null ? !length.equals("0") : request.headers().contains(HttpHeaders.TRANSFER_ENCODING);
    }

    private static Route route(HttpServerRequest request, Router router, String method, String[] segments) {
        Route route = router.find(method, segments);
        if (route == null) {
            HubException refusal = router.noRoute(method, segments);
            if (refusal.code() == ErrorCode.METHOD_NOT_ALLOWED) {
                request.response().putHeader(HttpHeaders.ALLOW, router.allowed(segments));
            }
            throw refusal;
        }

        return route;
    }

    static void refuseUnreadable(HttpServerRequest request) {
        String why = Text.describe(requireNonNullElse(request.decoderResult().cause(), new IOException("malformed")));
        request.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
        send(request, Reply.error(new MalformedException("the request is not plain HTTP/1.1: " + Text.quote(why))));
        request.connection().close();
    }

    /** Only a GET has done nothing that its sender must hear of, so only its answer can be withheld. */
    private void send(Connection connection, HttpServerRequest request, Route route, Reply reply) {
        boolean withheld =
                connection.lacksRoomFor(reply.size()) && request.method().equals(HttpMethod.GET);
        Reply sent = withheld ? Reply.error(connections.tooMuchUnread()) : reply;
        route.answers().answered(sent.status());
        send(request, sent);
    }

    private static void send(HttpServerRequest request, Reply reply) {
        HttpServerResponse response = request.response();
        if (response.closed() || response.headWritten()) {
            return;
        }
        response.setStatusCode(reply.status()).putHeader(HttpHeaders.CACHE_CONTROL, NO_STORE);
        if (!reply.headers().isEmpty()) {
            response.headers().addAll(reply.headers());
        }
        if (reply.body() == null) {
            response.end();
        } else {
            response.putHeader(HttpHeaders.CONTENT_TYPE, reply.contentType()).end(reply.body());
        }
    }
}
