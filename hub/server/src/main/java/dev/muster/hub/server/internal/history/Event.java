package dev.muster.hub.server.internal.history;

import dev.muster.discovery.Endpoint;
import org.jspecify.annotations.Nullable;

/**
 * Something that happened in a namespace.
 *
 * @param kind a word, such as that of a {@link Cause} or of a withdrawal's outcome
 * @param service null if it is about several
 * @param by the operator who did it
 * @param reason that operator's own
 */
public record Event(
        String namespace,
        String kind,
        @Nullable String service,
        @Nullable String id,
        @Nullable String address,
        @Nullable String by,
        @Nullable String detail,
        @Nullable String reason) {
    private static final int MAX_DETAIL_LENGTH = 1000;

    public static Event of(String namespace, String kind, @Nullable String service, @Nullable String id) {
        return new Event(namespace, kind, service, id, null, null, null, null);
    }

    public static Event of(String namespace, String kind, String service, Endpoint endpoint) {
        String address = endpoint.address();
        return new Event(
                namespace,
                kind,
                service,
                endpoint.id(),
                address.equals(endpoint.id()) ? endpoint.id() : address,
                null,
                null,
                null);
    }

    public Event withAuthor(String name, @Nullable String why) {
        return new Event(namespace, kind, service, id, address, name, detail, why);
    }

    /** A long text is cut short. */
    public Event withDetail(@Nullable String text) {
        String kept = text == null || text.codePointCount(0, text.length()) <= MAX_DETAIL_LENGTH
                ? text
                : text.substring(0, text.offsetByCodePoints(0, MAX_DETAIL_LENGTH)) + "…";
        return new Event(namespace, kind, service, id, address, by, kept, reason);
    }

    /** An estimate of its heap, which is the same on every hub. */
    int bytes() {
        return 200
                + 2 * (length(service) + length(id) + length(address) + length(by) + length(detail) + length(reason));
    }

    private static int length(@Nullable String text) {
        return text == null ? 0 : text.length();
    }
}
