package dev.muster.node.internal;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.JsonValue;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.UUID;
import java.util.regex.Pattern;

/** UUIDs as the wire has them. {@link UUID#fromString} would accept shortened groups, and refuse the other forms. */
public final class Uuids {
    private static final String GROUPS = "\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12}";
    private static final Pattern FORMS =
            Pattern.compile("(?:urn:uuid:)?" + GROUPS + "|\\{" + GROUPS + "}|\\p{XDigit}{32}");

    private Uuids() {}

    /** The error names {@code what} and leaves out the text, which may be a secret. */
    public static UUID parse(String what, String text) {
        if (!FORMS.matcher(text).matches()) {
            throw new MalformedException(what + " is not a UUID");
        }
        String hex = text.replace("urn:uuid:", "").replace("-", "").replace("{", "");
        return new UUID(HexFormat.fromHexDigitsToLong(hex, 0, 16), HexFormat.fromHexDigitsToLong(hex, 16, 32));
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
