package dev.muster.hub.server.internal.http;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.ErrorCode;
import dev.muster.hub.protocol.HubException;
import dev.muster.hub.protocol.internal.ErrorBody;
import io.netty.util.AsciiString;
import io.vertx.core.buffer.Buffer;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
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

    /** HTTP requires one on a 401. Without it, a JDK client that has an authenticator reports a broken connection. */
    private static final Map<String, String> CHALLENGE = Map.of("www-authenticate", "Bearer realm=\"muster\"");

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

    /** An array between two pieces of JSON text. However long it is, it takes at most twice its size to build. */
    public static Reply jsonArray(String before, Stream<Object> trees, String after) {
        List<byte[]> items = trees.map(Json::bytes).toList();
        long size = items.stream().mapToLong(item -> item.length + 1L).sum() + before.length() + after.length() + 2;
        Buffer body = Buffer.buffer(Math.toIntExact(size)).appendString(before).appendString("[");
        for (int i = 0; i < items.size(); i++) {
            body.appendString(i == 0 ? "" : ",").appendBytes(items.get(i));
        }
        return encoded(body.appendString("]").appendString(after));
    }

    int size() {
        return body == null ? 0 : body.length();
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
        return new Reply(
                error.code().httpStatus(),
                JSON,
                Buffer.buffer(Json.bytes(ErrorBody.tree(error))),
                error.code() == ErrorCode.UNAUTHORIZED ? CHALLENGE : Map.of());
    }
}
