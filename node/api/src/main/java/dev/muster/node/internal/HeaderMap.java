package dev.muster.node.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.Text;
import java.util.HashMap;
import java.util.Map;

/** A message's headers: a MessagePack map of strings, or no bytes at all for none. */
public final class HeaderMap {
    /** Names the handle of a staged body. */
    public static final String STAGED = "_rv";

    /** How long the sender of a staged body will wait, in milliseconds. */
    public static final String STAGED_BUDGET = "_rv_budget_ms";

    private static final int MAX_BYTES = 16_384;
    private static final int MAX_VALUE_BYTES = 1024;

    private HeaderMap() {}

    public static byte[] encode(Map<String, String> headers) {
        headers.forEach((name, value) -> {
            if (name.startsWith(STAGED) || value.getBytes(UTF_8).length > MAX_VALUE_BYTES) {
                throw new MalformedException(
                        "the header " + Text.quote(name) + " must not start with _rv, and may have 1024 bytes");
            }
        });
        byte[] bytes = Packing.encode(out -> {
            out.packMapHeader(headers.size());
            for (Map.Entry<String, String> header : headers.entrySet()) {
                out.packString(header.getKey()).packString(header.getValue());
            }
        });
        if (bytes.length > MAX_BYTES) {
            throw new MalformedException("the headers have " + bytes.length + " bytes; the limit is 16384");
        }
        return bytes;
    }

    public static Map<String, String> decode(byte[] bytes) {
        return Packing.decode("a map of headers", bytes, in -> {
            Map<String, String> headers = new HashMap<>();
            for (int left = in.unpackMapHeader(); left > 0; left--) {
                headers.put(in.unpackString(), in.unpackString());
            }
            return headers;
        });
    }
}
