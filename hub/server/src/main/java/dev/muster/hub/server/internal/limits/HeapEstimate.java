package dev.muster.hub.server.internal.limits;

import dev.muster.discovery.Endpoint;
import dev.muster.hub.server.spi.StoreRecord;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Estimates, on the high side, of the heap that registrations take in the whole hub. */
public final class HeapEstimate {
    /** What the catalog and the protocols keep for a service, whatever its members. */
    public static final int SERVICE_BYTES = 800;

    /** Listed text is held as it is, as JSON, and in the cached answer of a small service. */
    public static final int COPIES = 3;

    private static final int RECORD_BYTES = 1300;
    private static final int MEMBERSHIP_BYTES = 500;
    private static final int PAIR_BYTES = 200;

    /** What the hub's node keeps for a peer that it probes. */
    private static final int NODE_BYTES = 4096;

    private HeapEstimate() {}

    public static long of(StoreRecord record) {
        long bytes = RECORD_BYTES;
        // As JSON, a byte of an address takes up to four.
        bytes += record.address()
                .map(address -> NODE_BYTES + 4L * COPIES * address.toBytes().length)
                .orElse(0L);
        for (String payload : record.extensions().values()) {
            bytes += PAIR_BYTES + of(payload);
        }
        for (Map.Entry<String, Endpoint> membership : record.services().entrySet()) {
            bytes += of(membership.getKey()) + of(membership.getValue());
        }
        return bytes;
    }

    /** A rule is held as text, and again as what it means, which may be an endpoint with many short pairs. */
    public static long ofRule(@Nullable String value) {
        return value == null
                ? 0
                : RECORD_BYTES
                        + 2 * of(value)
                        + PAIR_BYTES * value.chars().filter(c -> c == ':').count() / 2;
    }

    /** Of one endpoint in one service. */
    public static long of(Endpoint endpoint) {
        long bytes = MEMBERSHIP_BYTES + of(endpoint.id()) + of(endpoint.host());
        for (Map.Entry<String, String> pair : endpoint.metadata().entrySet()) {
            bytes += PAIR_BYTES + of(pair.getKey()) + of(pair.getValue());
        }
        return bytes;
    }

    /** In JSON a control character takes six bytes. In a string, one character beyond Latin-1 doubles the size of all. */
    private static long of(String text) {
        long encoded = 0;
        boolean wide = false;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            encoded += c < ' ' ? 6 : c == '"' || c == '\\' ? 2 : c < 128 ? 1 : 3;
            wide |= c > 255;
        }
        return COPIES * encoded + (wide ? text.length() : 0);
    }
}
