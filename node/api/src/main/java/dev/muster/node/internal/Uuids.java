package dev.muster.node.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.JsonValue;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Parses UUIDs in each of the wire's forms. {@link UUID#fromString} would accept shortened groups, and refuse the other forms. */
public final class Uuids {
    private static final String HYPHENATED = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

    /** No two forms have the same length. An {@code x} is a hex digit. */
    private static final List<String> FORMS =
            List.of(HYPHENATED, "x".repeat(32), "{" + HYPHENATED + "}", "urn:uuid:" + HYPHENATED);

    private Uuids() {}

    /** The error names {@code what} and leaves out the text, which may be a secret. */
    public static UUID parse(String what, String text) {
        for (String form : FORMS) {
            UUID uuid = form.length() == text.length() ? parseAs(form, text) : null;
            if (uuid != null) {
                return uuid;
            }
        }
        throw new MalformedException(what + " is not a UUID");
    }

    private static @Nullable UUID parseAs(String form, String text) {
        long high = 0;
        long low = 0;
        for (int i = 0; i < form.length(); i++) {
            char c = text.charAt(i);
            if (form.charAt(i) == 'x' && HexFormat.isHexDigit(c)) {
                high = (high << 4) | (low >>> 60);
                low = (low << 4) | HexFormat.fromHexDigit(c);
            } else if (form.charAt(i) == 'x' || form.charAt(i) != c) {
                return null;
            }
        }
        return new UUID(high, low);
    }

    public static UUID read(JsonValue json) {
        return json.parsed(text -> parse("the value", text));
    }

    /** The 16 bytes, in the order of the text. */
    public static byte[] bytes(UUID uuid) {
        return ByteBuffer.allocate(16)
                .putLong(uuid.getMostSignificantBits())
                .putLong(uuid.getLeastSignificantBits())
                .array();
    }
}
