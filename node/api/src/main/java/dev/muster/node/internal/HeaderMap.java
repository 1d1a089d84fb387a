package dev.muster.node.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.text.Text;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** A message's headers: a MessagePack map of strings, or no bytes at all for none. */
public final class HeaderMap {
    /** Names the handle of a staged body. */
    public static final String STAGED = "_rv";

    /** How long the sender of a staged body will wait, in milliseconds. */
    public static final String STAGED_BUDGET = "_rv_budget_ms";

    /** Names the handle of a staged reply. It differs from {@link #STAGED}, which some Rust nodes copy into replies. */
    public static final String STAGED_REPLY = "_rv_reply";

    /** Holds the handle and the ticket of the stream that is to carry a request's replies. */
    public static final String STREAM = "_stream";

    /** The wire allows 16 KiB, of which 1 KiB is kept for the protocol's own headers. */
    private static final int MAX_BYTES = 15 * 1024;

    private static final int MAX_VALUE_BYTES = 1024;

    private HeaderMap() {}

    public static byte[] encode(Map<String, String> headers) {
        headers.forEach((name, value) -> {
            if (!isAllowed(name, value)) {
                throw new MalformedException("the header " + Text.quote(name)
                        + " must not be _stream or start with _rv, and may have 1024 bytes");
            }
        });
        byte[] bytes = encodeOwn(headers);
        if (bytes.length > MAX_BYTES) {
            throw new MalformedException("the headers have " + bytes.length + " bytes; the limit is " + MAX_BYTES);
        }
        return bytes;
    }

    /** Encodes the caller's, the trace's and the protocol's headers. Trace headers that do not fit are dropped. */
    public static byte[] encode(Map<String, String> checked, Map<String, String> trace, Map<String, String> own) {
        Map<String, String> all = new LinkedHashMap<>(trace);
        all.entrySet().removeIf(header -> !isAllowed(header.getKey(), header.getValue()));
        all.putAll(checked);
        if (encodeOwn(all).length > MAX_BYTES) {
            all.keySet().retainAll(checked.keySet());
        }
        all.putAll(own);
        return encodeOwn(all);
    }

    private static boolean isAllowed(String name, String value) {
        return !name.startsWith(STAGED) && !name.equals(STREAM) && value.getBytes(UTF_8).length <= MAX_VALUE_BYTES;
    }

    /** Encodes without checks, so the protocol's reserved names are allowed. */
    public static byte[] encodeOwn(Map<String, String> headers) {
        return Packing.encode(out -> {
            out.packMapHeader(headers.size());
            for (Map.Entry<String, String> header : headers.entrySet()) {
                out.packString(header.getKey()).packString(header.getValue());
            }
        });
    }

    /** Returns an unmodifiable copy without the protocol's own headers. */
    public static Map<String, String> withoutOwn(Map<String, String> headers) {
        if (headers.isEmpty()) {
            return Map.of();
        }
        Map<String, String> others = new HashMap<>(headers);
        others.keySet().removeAll(Set.of(STAGED, STAGED_BUDGET, STREAM));
        return Collections.unmodifiableMap(others);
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
