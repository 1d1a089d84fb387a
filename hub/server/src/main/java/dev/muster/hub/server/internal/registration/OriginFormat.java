package dev.muster.hub.server.internal.registration;

import dev.muster.discovery.MalformedException;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.server.internal.catalog.CheckFailure;
import dev.muster.hub.server.internal.catalog.Origin;
import dev.muster.hub.server.spi.StoreRecord;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An {@link Origin} as a store keeps it: the payload {@code muster.frontend} of a record, which no extension can be named. An
 * unknown field is ignored.
 *
 * <pre>{format: 1, protocol, key, failure, ip, details}</pre>
 */
public final class OriginFormat {
    private static final String PAYLOAD = "muster.frontend";
    private static final int FORMAT = 1;
    private static final Origin UNREADABLE =
            new Origin("", "", new CheckFailure("only a later release can read its registration"), null, "{}");

    private OriginFormat() {}

    static Map<String, String> write(Origin origin) {
        Map<String, @Nullable Object> tree =
                Json.object("format", FORMAT, "protocol", origin.protocol(), "key", origin.key());
        tree.put("failure", origin.failure().map(CheckFailure::reason).orElse(null));
        tree.put("ip", origin.ip().orElse(null));
        tree.put("details", new Json.Raw(origin.details()));
        return Map.of(PAYLOAD, Json.text(tree));
    }

    /** Empty for a record that came by the hub's own API. One that cannot be read stays unlisted, and belongs to no frontend. */
    public static Optional<Origin> read(StoreRecord record) {
        return Optional.ofNullable(record.extensions().get(PAYLOAD)).map(OriginFormat::read);
    }

    private static Origin read(String text) {
        try {
            JsonValue json = Json.parse(text);
            return json.get("format").intValue() != FORMAT
                    ? UNREADABLE
                    : new Origin(
                            json.get("protocol").string().intern(),
                            json.get("key").string(),
                            json.get("failure")
                                    .optional(reason -> new CheckFailure(reason.string()))
                                    .orElse(null),
                            json.get("ip").optional(JsonValue::string).orElse(null),
                            json.get("details").toJson());
        } catch (MalformedException unreadable) {
            return UNREADABLE;
        }
    }
}
