package dev.muster.hub.server.internal.http;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.ErrorBody;
import dev.muster.hub.protocol.internal.Wire;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A whole answer. Immutable. One that is kept and sent again is encoded only once, if it is small. */
public final class Reply implements Response {
    public static final Reply NO_CONTENT = new Reply(204, "", Body.of(List.of()));
    public static final Reply OK = of("text/plain; charset=utf-8", "ok".getBytes(UTF_8), Map.of());

    private static final Logger LOG = LoggerFactory.getLogger(Reply.class);
    private static final String JSON = "content-type: application/json\r\n";

    /** HTTP requires this on a 401. Without it, a JDK client that has an authenticator reports a broken connection. */
    private static final String CHALLENGE = "www-authenticate: Bearer realm=\"muster\"\r\n";

    final int status;
    final Body body;
    final boolean sendsElsewhere;
    private final String headerLines;
    private volatile byte @Nullable [] encoded;

    private Reply(int status, String headerLines, Body body) {
        this(status, headerLines, body, false);
    }

    private Reply(int status, String headerLines, Body body, boolean sendsElsewhere) {
        this.sendsElsewhere = sendsElsewhere;
        this.status = status;
        this.headerLines = headerLines;
        this.body = body;
    }

    /** The headers are written as they are, so they must hold no text from a request. */
    public static Reply of(String contentType, byte[] body, Map<String, String> headers) {
        Reply reply = new Reply(200, "", Body.of(body)).with("content-type", contentType);
        for (Map.Entry<String, String> header : headers.entrySet()) {
            reply = reply.with(header.getKey(), header.getValue());
        }
        return reply;
    }

    public static Reply json(Body json) {
        return new Reply(200, JSON, json);
    }

    public static Reply json(Object tree) {
        return json(Body.of(Json.bytes(tree)));
    }

    /** The location must hold no text from a request. */
    public static Reply redirect(String location) {
        return new Reply(302, "", Body.of(List.of())).with("location", location);
    }

    public static Reply binary(Body bytes) {
        return new Reply(200, "content-type: application/octet-stream\r\n", bytes);
    }

    /** An answer of another protocol's. */
    public static Reply of(int status, String contentType, Body body) {
        return new Reply(status, "content-type: " + contentType + "\r\n", body);
    }

    /** What to tell a client of a failure. */
    static HubException refusalFor(Throwable failure) {
        return switch (failure) {
            case HubException answer -> answer;
            case MalformedException bad -> new HubException(ErrorCode.BAD_REQUEST, Text.describe(bad));
            case InterruptedException stopped -> new HubException(ErrorCode.UNAVAILABLE, "the hub is stopping");
            default -> {
                LOG.error("A route crashed", failure);
                yield new HubException(ErrorCode.INTERNAL, "the route crashed; the hub's log has the cause");
            }
        };
    }

    static Reply of(HubException error) {
        String headers = error.code() == ErrorCode.UNAUTHORIZED ? JSON + CHALLENGE : JSON;
        return new Reply(error.code().httpStatus(), headers, Body.of(Json.bytes(ErrorBody.tree(error))));
    }

    /** The value must hold no text from a request. */
    public Reply with(String header, String value) {
        return new Reply(status, headerLines + header + ": " + value + "\r\n", body, sendsElsewhere);
    }

    /** A copy that also ends the connection if the error sends its client to another hub. */
    Reply endingAs(HubException error) {
        return new Reply(status, headerLines, body, Wire.hasReason(error, Wire.REASON_ANOTHER_HUB));
    }

    /** The status line and the headers, with {@code moreLines} last. */
    byte[] head(HttpVersion version, String moreLines) {
        String length = body.hasLength() && status != 204 ? "content-length: " + body.length() + "\r\n" : "";
        return head(version, status, "cache-control: no-store\r\n" + headerLines + length + moreLines);
    }

    static byte[] head(HttpVersion version, int status, String headerLines) {
        return (version.text() + " " + HttpResponseStatus.valueOf(status) + "\r\n" + headerLines + "\r\n")
                .getBytes(US_ASCII);
    }

    boolean fitsOneWrite() {
        return body.hasLength() && body.length() <= Outbox.PIECE_BYTES;
    }

    /** The head and the body, for HTTP/1.1 on a connection that stays open. Only for one that {@link #fitsOneWrite()}. */
    byte[] encoded() {
        byte[] whole = encoded;
        if (whole == null) {
            byte[] head = head(HttpVersion.HTTP_1_1, "");
            ByteBuffer joined =
                    ByteBuffer.allocate(head.length + (int) body.length()).put(head);
            body.parts.forEach(joined::put);
            whole = joined.array();
            encoded = whole;
        }
        return whole;
    }
}
