package dev.muster.node.runtime.internal.dispatch;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.node.Codec;
import dev.muster.node.Message;
import dev.muster.node.WorkerId;
import dev.muster.node.internal.HeaderMap;
import dev.muster.node.spi.Transport;
import java.util.Map;

/** A request's bytes, with the connection that they came by. */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record RawRequest(byte[] body, Map<String, String> headers, WorkerId sender, Transport.Source source)
        implements Message<byte[]> {
    private record Decoded<I>(I body, Map<String, String> headers, WorkerId sender) implements Message<I> {}

    /** A tree takes some twenty times its text, and the protocol's own messages are small. */
    private static final int MAX_JSON_BYTES = 256 * 1024;

    public JsonValue json() {
        if (body.length > MAX_JSON_BYTES) {
            throw new MalformedException(
                    "the message has " + body.length + " bytes; the protocol's own have 256 KiB at most");
        }
        return Json.parse(body);
    }

    /** As the application sees it, without the protocol's own headers. */
    public <I> Message<I> decode(Codec<I> codec) {
        return new Decoded<>(codec.decode(body), HeaderMap.withoutOwn(headers), sender);
    }
}
