package dev.muster.hub.server.internal.http;

import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Json;
import dev.muster.discovery.internal.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.access.TlsCaller;
import dev.muster.hub.server.internal.config.Setting;
import dev.muster.hub.server.internal.config.Settings;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.http.HttpServerResponse;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.json.JsonFactory;

/** Takes the requests of one event loop to their routes, and their answers back. */
final class Dispatcher {
    private static final byte[] NO_BODY = {};

    private final Settings settings;
    private final Access access;
    private final Executor loop;
    private final EventStreams streams;
    private final BlockingCalls blocking;
    private final JsonFactory parsers;

    Dispatcher(Settings settings, Access access, Executor loop, EventStreams streams, BlockingCalls blocking) {
        this.settings = settings;
        this.access = access;
        this.loop = loop;
        this.streams = streams;
        this.blocking = blocking;
        this.parsers = Json.factory(settings.number(Setting.MAX_JSON_DEPTH));
    }

    /** @param router null until the hub has started */
    void dispatch(HttpServerRequest request, @Nullable Router router) {
        try {
            if (router == null) {
                throw HubException.notReady("the hub is starting");
            }
            String[] segments = Route.split(requireNonNullElse(request.path(), ""));
            Route route = route(request, router, segments);
            serve(request, route, segments);
        } catch (Throwable failure) {
            send(request, Reply.error(failure));
        }
    }

    private void serve(HttpServerRequest request, Route route, String[] segments) {
        try {
            TlsCaller caller = TlsCaller.of(request.isSSL() ? request.sslSession() : null);
            access.admit(route.need, request.getHeader(HttpHeaders.AUTHORIZATION), caller);
            Function<byte[], Call> call = body -> new Call(route, segments, request, parsers, body, caller, access);
            switch (route.action) {
                case Route.Action.Inline inline ->
                    send(request, route, inline.handler().handle(call.apply(NO_BODY)));
                case Route.Action.Streaming streaming -> {
                    streams.open(request, loop, streaming.handler().accept(call.apply(NO_BODY)));
                    route.answers().answered(200);
                }
                case Route.Action.Blocking action ->
                    readBody(
                            request,
                            route,
                            body -> blocking.start(
                                    timed -> route.answers().time(action.handler(), timed),
                                    call.apply(body),
                                    reply -> loop.execute(() -> send(request, route, reply))));
            }
        } catch (Throwable failure) {
            send(request, route, Reply.error(failure));
        }
    }

    private static Route route(HttpServerRequest request, Router router, String[] segments) {
        Route route = router.find(request.method().name(), segments);
        if (route == null) {
            HubException refusal = router.noRoute(request.method().name(), segments);
            if (refusal.code() == ErrorCode.METHOD_NOT_ALLOWED) {
                request.response().putHeader(HttpHeaders.ALLOW, router.allowed(segments));
            }
            throw refusal;
        }

        return route;
    }

    /** An oversized body is refused at once. The rest of it is read and dropped, or its sender would see only a reset. */
    private void readBody(HttpServerRequest request, Route route, Consumer<byte[]> then) {
        int limit = settings.number(Setting.MAX_BODY_BYTES);
        Buffer body = Buffer.buffer();
        request.handler(chunk -> {
            if ((long) body.length() + chunk.length() <= limit) {
                body.appendBuffer(chunk);
            } else {
                request.handler(null).endHandler(null);
                send(
                        request,
                        route,
                        Reply.error(settings.limitReached(
                                ErrorCode.BAD_REQUEST, Setting.MAX_BODY_BYTES, "the body is too large")));
            }
        });
        request.endHandler(unused -> then.accept(body.getBytes()));
    }

    static void refuseUnreadable(HttpServerRequest request) {
        String why = Text.describe(requireNonNullElse(request.decoderResult().cause(), new IOException("malformed")));
        request.response().putHeader(HttpHeaders.CONNECTION, HttpHeaders.CLOSE);
        send(request, Reply.error(new MalformedException("the request is not plain HTTP/1.1: " + Text.quote(why))));
        request.connection().close();
    }

    private static void send(HttpServerRequest request, Route route, Reply reply) {
        route.answers().answered(reply.status());
        send(request, reply);
    }

    private static void send(HttpServerRequest request, Reply reply) {
        HttpServerResponse response = request.response();
        if (response.closed() || response.headWritten()) {
            return;
        }
        response.setStatusCode(reply.status());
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
