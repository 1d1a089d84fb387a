package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.HubRules;
import dev.muster.hub.protocol.Selector;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** The answer to {@code GET /v1/rules}. */
public record RulesBody(List<HubRules.Cordon> cordons, List<HubRules.Split> splits, String toJson) implements HubRules {
    record Cordon(
            Selector selector,
            String by,
            Optional<String> reason,
            Instant since,
            Optional<Instant> until,
            int endpoints)
            implements HubRules.Cordon {}

    record Split(
            Selector selector,
            String by,
            Optional<String> reason,
            Instant since,
            double percent,
            HubRules.Side matching,
            HubRules.Side others)
            implements HubRules.Split {}

    record Side(int endpoints, double percent) implements HubRules.Side {}

    public static RulesBody read(JsonValue json) {
        return new RulesBody(
                json.get("cordons").list(RulesBody::cordon), json.get("splits").list(RulesBody::split), json.toJson());
    }

    private static HubRules.Cordon cordon(JsonValue json) {
        return new Cordon(
                SelectorBody.read(json),
                json.get("by").string(),
                json.get("reason").optional(JsonValue::string),
                instant(json.get("since_ms")),
                json.get("until_ms").optional(RulesBody::instant),
                json.get("endpoints").intValue());
    }

    private static HubRules.Split split(JsonValue json) {
        return new Split(
                SelectorBody.read(json),
                json.get("by").string(),
                json.get("reason").optional(JsonValue::string),
                instant(json.get("since_ms")),
                percent(json),
                side(json.get("matching")),
                side(json.get("others")));
    }

    private static Side side(JsonValue json) {
        return new Side(json.get("endpoints").intValue(), percent(json));
    }

    private static double percent(JsonValue json) {
        return Shares.read(json.get("percent")) / 100.0;
    }

    public static Instant instant(JsonValue millis) {
        return Instant.ofEpochMilli(millis.longValue());
    }
}
