package dev.muster.hub.server.internal.http;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Json;
import dev.muster.discovery.internal.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.ErrorBody;
import io.netty.util.AsciiString;
import io.vertx.core.buffer.Buffer;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A whole answer. */
public record Reply(
        int status,
        @Nullable CharSequence contentType,
        @Nullable Buffer body,
        Map<String, String> headers) {
    public static final Reply NO_CONTENT = new Reply(204, null, null);
    public static final Reply OK = new Reply(200, AsciiString.cached("text/plain; charset=utf-8"), Buffer.buffer("ok"));

    private static final Logger LOG = LoggerFactory.getLogger(Reply.class);
    private static final CharSequence JSON = AsciiString.cached("application/json");

    public Reply(int status, @Nullable CharSequence contentType, @Nullable Buffer body) {
        this(status, contentType, body, Map.of());
    }

    public static Reply of(String contentType, byte[] body) {
        return new Reply(200, contentType, Buffer.buffer(body));
    }

    public static Reply encoded(Buffer json) {
        return new Reply(200, JSON, json);
    }

    public static Reply json(Object tree) {
        return encoded(Buffer.buffer(Json.bytes(tree)));
    }

    static Reply error(Throwable failure) {
        HubException error = switch (failure) {
            case HubException answer -> answer;
            case MalformedException bad -> new HubException(ErrorCode.BAD_REQUEST, Text.describe(bad));
            case InterruptedException stopped -> new HubException(ErrorCode.UNAVAILABLE, "the hub is stopping");
            default -> {
                LOG.error("A route crashed", failure);
                yield new HubException(ErrorCode.INTERNAL, "the route crashed; the hub's log has the cause");
            }
        };
        return new Reply(error.code().httpStatus(), JSON, Buffer.buffer(Json.bytes(ErrorBody.tree(error))));
    }
}
