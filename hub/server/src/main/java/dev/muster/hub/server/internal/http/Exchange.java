package dev.muster.hub.server.internal.http;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.internal.access.Access;
import dev.muster.hub.server.internal.limits.Limits;
import dev.muster.hub.server.internal.limits.Quota;
import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One request and its answer: it finds the route, and does what each {@link Response} asks. Used only on its event loop. */
final class Exchange {
    static final Body LAST_CHUNK = Body.of("0\r\n\r\n".getBytes(US_ASCII));

    private static final String CHUNKED = "transfer-encoding: chunked\r\n";
    private static final byte[] CONTINUE = Reply.head(HttpVersion.HTTP_1_1, 100, "");

    /** Without the last of these, nginx holds events back until they fill a buffer. */
    private static final String EVENT_HEADERS =
            "content-type: text/event-stream\r\ncache-control: no-cache\r\nx-accel-buffering: no\r\n";

    private static final int MAX_HEADERS = 100;
    private static final int HEADER_OVERHEAD_BYTES = 100;
    private static final int USUAL_HEAD_BYTES = 1536;

    private final Connection connection;
    private final Listener listener;
    private final HttpRequest request;
    private final Sender sender;
    private final int headBytes;
    private final boolean isOldHttp;
    private boolean keepAlive;
    private boolean ended;
    private boolean answered;
    private @Nullable Call call;
    private RequestBodies.@Nullable Upload upload;
    private @Nullable Runnable whenEnded;
    private @Nullable CompletableFuture<Reply> longPoll;

    /** Set while the request counts against its route's limit. */
    private @Nullable Quota underWay;

    private long leftLoopAtNanos;

    Exchange(Connection connection, HttpRequest request, Sender sender, int headBytes) {
        this.connection = connection;
        this.listener = connection.listener;
        this.request = request;
        this.sender = sender;
        this.headBytes = headBytes;
        this.isOldHttp = request.protocolVersion().equals(HttpVersion.HTTP_1_0);
        this.keepAlive = HttpUtil.isKeepAlive(request);
    }

    void begin() {
        if (request.decoderResult().isFailure()) {
            return;
        }
        if (HttpUtil.is100ContinueExpected(request)) {
            connection.outbox.writeAhead(CONTINUE);
        }
        if (connection.ticket.isSurplus) {
            refuse(connection.ticket.refusal());
        } else {
            dispatch();
        }
    }

    private boolean isRead() {
        return request.method().equals(HttpMethod.GET) || request.method().equals(HttpMethod.HEAD);
    }

    private void checkHead() {
        if (!isOldHttp && !request.protocolVersion().equals(HttpVersion.HTTP_1_1)) {
            keepAlive = false;
            throw new MalformedException("the request is not plain HTTP/1.1: it is "
                    + Text.quote(request.protocolVersion().text()));
        }
        if (request.headers().size() > MAX_HEADERS) {
            throw new MalformedException("a request may have " + MAX_HEADERS + " headers at most");
        }
    }

    private void dispatch() {
        try {
            checkHead();
            String path = Router.pathOf(request.uri());
            listener.guard.check(request, path);
            boolean starting = listener.starting;
            Router router = listener.router;
            if (router == null
                    || (starting && router.match(request.method().name(), path).route() == null)) {
                throw HubException.notReady("the hub is starting");
            }
            Router.Match match = router.match(request.method().name(), path);
            Route route = match.route();
            if (route == null) {
                answer(router.noRoute(request.method().name(), match.segments(), listener.dialect));
            } else {
                serve(new Call(route, match.segments(), request, sender, listener));
            }
        } catch (Throwable failure) {
            answer(errorFor(failure));
        }
    }

    private void serve(Call routed) {
        call = routed;
        Route route = routed.route;
        if (route.need == Access.Need.OPERATOR) {
            listener.guard.checkOperator(request, listener.access.hasTokens() && sender.authorization() != null);
        }
        if (route.need != Access.Need.NOTHING) {
            listener.access.admit(route.need, sender.authorization(), sender.caller(), routed.guardedNamespace());
        }
        Runnable step = () -> respond(routed, connection.isOpen() ? handle(route.handler, routed) : Reply.NO_CONTENT);
        if (listener.readsTakeTurns && isRead() && !route.waits() && route.need != Access.Need.NOTHING) {
            connection.loop.nowOrInTurn(sender.client(), step);
        } else {
            step.run();
        }
    }

    /** Any thread may call this. */
    private Response handle(Route.Handler handler, Call with) {
        try {
            return handler.handle(with);
        } catch (Throwable failure) {
            return errorFor(failure);
        }
    }

    private Reply errorFor(Throwable failure) {
        connection.loop.checkMemory(failure);
        Throwable cause =
                failure instanceof CompletionException ? requireNonNullElse(failure.getCause(), failure) : failure;
        return replyTo(Reply.refusalFor(
                cause instanceof HubException refusal && refusal.isNotReady() && listener.othersMayServe.getAsBoolean()
                        ? refusal.withReason(Wire.REASON_ANOTHER_HUB)
                        : cause));
    }

    private Reply replyTo(HubException refusal) {
        return listener.dialect.error(refusal, isRead()).endingAs(refusal);
    }

    void refuse(HubException refusal) {
        answer(replyTo(refusal));
    }

    private void respond(Call to, Response response) {
        try {
            switch (response) {
                case Reply reply -> answer(reply);
                case Response.Blocking(Route.Handler handler) -> {
                    upload = listener.bodies.begin(request, sender.client());
                    afterRequest(() -> {
                        to.body = requireNonNull(upload).finish();
                        leaveLoop(to);
                        listener.workers.runBlocking(() -> respondLater(to, handle(handler, to)));
                    });
                }
                case Response.Costly(Route.Handler handler) -> {
                    leaveLoop(to);
                    listener.workers.runCostly(
                            sender.client(),
                            () -> respondLater(to, connection.isOpen() ? handle(handler, to) : Reply.NO_CONTENT));
                }
                case Response.Deferred(CompletionStage<Reply> stage) -> {
                    leaveLoop(to);
                    var unused = stage.exceptionally(this::errorFor).thenAccept(reply -> respondLater(to, reply));
                }
                case Response.LongPoll(CompletableFuture<Reply> reply) -> longPoll(to, reply);
                case Response.Events(Consumer<EventStream> serve) -> afterRequest(() -> stream(to, serve));
            }
        } catch (Throwable failure) {
            answer(errorFor(failure));
        }
    }

    private void longPoll(Call to, CompletableFuture<Reply> reply) {
        longPoll = reply;
        leaveLoop(listener.streams.quota());
        var unused = reply.whenComplete((given, failure) -> connection.loop.execute(() -> respond(
                to,
                reply.isCancelled()
                        ? Reply.NO_CONTENT
                        : failure != null ? errorFor(failure) : handle(later -> ifStillAdmitted(to, given), to))));
        if (!connection.isOpen()) {
            reply.cancel(false);
        }
    }

    /** A token may have been revoked during the wait. */
    private Reply ifStillAdmitted(Call to, Reply reply) {
        listener.access.admit(to.route.need, sender.authorization(), sender.caller(), to.guardedNamespace());
        return reply;
    }

    private void respondLater(Call to, Response response) {
        connection.loop.execute(() -> respond(to, response));
    }

    private void afterRequest(Runnable step) {
        if (ended) {
            step.run();
        } else {
            whenEnded = step;
        }
    }

    private void leaveLoop(Call to) {
        leaveLoop(listener.workers.quotaOf(to.route));
    }

    private void leaveLoop(Quota quota) {
        if (underWay == null) {
            quota.acquire(sender.client(), weight());
            underWay = quota;
            leftLoopAtNanos = System.nanoTime();
        }
    }

    /** The rest of a refused body is read and dropped, or its sender would see only a reset. */
    void read(ByteBuf content) {
        try {
            if (upload != null) {
                upload.append(content);
            }
        } catch (HubException refusal) {
            refuse(refusal);
        }
    }

    void requestEnded() {
        ended = true;
        if (answered) {
            connection.finished(!keepAlive);
        } else if (whenEnded != null) {
            try {
                whenEnded.run();
            } catch (Throwable failure) {
                answer(errorFor(failure));
            }
        }
    }

    void refuseUnreadable(Throwable cause) {
        answer(errorFor(
                new MalformedException("the request is not plain HTTP/1.1: " + Text.quote(Text.describe(cause)))));
    }

    /** A request that was read whole keeps its room until its handler has ended. */
    void connectionClosed() {
        cancelLongPoll();
        if (!ended && upload != null) {
            upload.release();
        }
    }

    private void cancelLongPoll() {
        if (longPoll != null) {
            longPoll.cancel(false);
        }
    }

    /** What it holds that no other quota counts: a head of unusual size, and the start of an unfinished body. */
    long heldBytes() {
        return ended ? 0 : excessHeadBytes() + (upload == null ? 0 : upload.uncountedBytes());
    }

    private long excessHeadBytes() {
        return Math.max(
                0, headBytes + (long) HEADER_OVERHEAD_BYTES * request.headers().size() - USUAL_HEAD_BYTES);
    }

    /** A request with a large head counts as several, since it keeps that head until it is answered. */
    private long weight() {
        return 1 + excessHeadBytes() / Limits.REQUEST_BYTES;
    }

    /** Only the first answer counts. */
    void answer(Reply given) {
        if (answered) {
            return;
        }
        answered = true;
        cancelLongPoll();
        // Only a read has done nothing that its sender must hear of, so only its answer can be withheld.
        boolean withheld = !given.fitsOneWrite() && isRead() && !connection.outbox.tryReserve(given.body);
        Reply reply = withheld ? replyTo(connection.loop.unread.refusal()) : given;
        release(reply.status);
        send(reply);
        if (ended) {
            connection.finished(!keepAlive);
        }
    }

    private void release(int status) {
        if (upload != null) {
            upload.release();
            upload = null;
        }
        if (call != null) {
            call.route.stats().answered(status);
            if (underWay != null) {
                underWay.release(sender.client(), weight());
                call.route.stats().handledIn(System.nanoTime() - leftLoopAtNanos);
            }
        }
    }

    private void send(Reply reply) {
        boolean chunked = !reply.body.hasLength() && !isOldHttp;
        // HTTP/1.0 has no chunks, so only the end of the connection can end a body of unknown length.
        keepAlive &= !connection.isClosing() && (chunked || reply.body.hasLength());
        // On a new connection, a balancer can give the client another hub.
        keepAlive &= !reply.sendsElsewhere;
        boolean headOnly = request.method().equals(HttpMethod.HEAD);
        if (keepAlive && !isOldHttp && !headOnly && reply.fitsOneWrite()) {
            connection.outbox.writeAhead(reply.encoded());
            return;
        }
        connection.outbox.writeAhead(reply.head(version(), framingLines(chunked)));
        if (!headOnly) {
            connection.outbox.write(reply.body, chunked);
        }
        if (!headOnly && chunked) {
            connection.outbox.write(LAST_CHUNK, false);
        }
    }

    private HttpVersion version() {
        return isOldHttp ? HttpVersion.HTTP_1_0 : HttpVersion.HTTP_1_1;
    }

    private String framingLines(boolean chunked) {
        return (chunked ? CHUNKED : "")
                + (!keepAlive ? "connection: close\r\n" : isOldHttp ? "connection: keep-alive\r\n" : "");
    }

    private void stream(Call to, Consumer<EventStream> serve) {
        if (answered) {
            return;
        }
        keepAlive &= !isOldHttp;
        EventStream stream =
                listener.streams.open(connection, sender, to.route.need, to.guardedNamespace(), !isOldHttp, keepAlive);
        answered = true;
        release(200);
        connection.outbox.writeAhead(Reply.head(version(), 200, EVENT_HEADERS + framingLines(!isOldHttp)));
        if (request.method().equals(HttpMethod.HEAD)) {
            stream.closed();
            connection.finished(!keepAlive);
        } else {
            connection.streaming(stream);
            listener.streams.serve(stream, serve);
        }
    }
}
