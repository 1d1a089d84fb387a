package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import dev.muster.hub.protocol.HubStatus;
import dev.muster.node.internal.Uuids;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The answer to {@code GET /v1/status}. */
public record HubStatusBody(
        UUID hubId,
        boolean isReady,
        Duration uptime,
        String store,
        String continuity,
        String locking,
        int registrations,
        int services,
        int endpoints,
        int watches,
        long revision,
        Map<String, Integer> largestServices,
        List<HubStatus.Leaving> withdrawals,
        List<HubStatus.Change> recent)
        implements HubStatus {
    /** One of {@link HubStatus#recent()}. */
    public record Change(Instant time, String service, String id, String address, boolean isArrival, String reason)
            implements HubStatus.Change {}

    /** One of {@link HubStatus#withdrawals()}. */
    public record Leaving(
            String service,
            String id,
            Duration waited,
            Optional<Duration> remaining,
            int callers,
            List<String> waitingFor)
            implements HubStatus.Leaving {}

    @Override
    public String toJson() {
        Map<String, @Nullable Object> tree = Json.object("hub_id", hubId, "ready", isReady);
        tree.put("uptime_ms", uptime.toMillis());
        tree.put("store", store);
        tree.put("continuity", continuity);
        tree.put("locking", locking);
        tree.put("registrations", registrations);
        tree.put("services", services);
        tree.put("endpoints", endpoints);
        tree.put("watches", watches);
        tree.put("revision", revision);
        tree.put("largest_services", largestServices);
        tree.put("withdrawals", withdrawals.stream().map(HubStatusBody::tree).toList());
        tree.put("recent", recent.stream().map(HubStatusBody::tree).toList());
        return Json.text(tree);
    }

    private static Object tree(HubStatus.Leaving leaving) {
        Map<String, @Nullable Object> tree = Json.object("service", leaving.service(), "id", leaving.id());
        tree.put("waited_ms", leaving.waited().toMillis());
        tree.put("remaining_ms", leaving.remaining().map(Duration::toMillis).orElse(null));
        tree.put("callers", leaving.callers());
        tree.put("waiting_for", leaving.waitingFor());
        return tree;
    }

    private static Object tree(HubStatus.Change change) {
        Map<String, @Nullable Object> tree =
                Json.object("time_ms", change.time().toEpochMilli(), "service", change.service());
        tree.putAll(Json.object("id", change.id(), "address", change.address()));
        tree.putAll(Json.object("arrival", change.isArrival(), "reason", change.reason()));
        return tree;
    }

    public static HubStatusBody read(JsonValue json) {
        return new HubStatusBody(
                Uuids.read(json.get("hub_id")),
                json.get("ready").bool(),
                Duration.ofMillis(json.get("uptime_ms").longValue()),
                json.get("store").parsed(Text::escape),
                json.get("continuity").parsed(Text::escape),
                json.get("locking").parsed(Text::escape),
                json.get("registrations").intValue(),
                json.get("services").intValue(),
                json.get("endpoints").intValue(),
                json.get("watches").intValue(),
                json.get("revision").longValue(),
                Collections.unmodifiableMap(json.get("largest_services").map(JsonValue::intValue)),
                List.copyOf(json.get("withdrawals").list(HubStatusBody::readLeaving)),
                List.copyOf(json.get("recent").list(HubStatusBody::readChange)));
    }

    private static HubStatus.Leaving readLeaving(JsonValue json) {
        return new Leaving(
                json.get("service").string(),
                json.get("id").string(),
                Duration.ofMillis(json.get("waited_ms").longValue()),
                json.get("remaining_ms").optional(millis -> Duration.ofMillis(millis.longValue())),
                json.get("callers").intValue(),
                List.copyOf(json.get("waiting_for").list(JsonValue::string)));
    }

    private static HubStatus.Change readChange(JsonValue json) {
        return new Change(
                Instant.ofEpochMilli(json.get("time_ms").longValue()),
                json.get("service").string(),
                json.get("id").string(),
                json.get("address").string(),
                json.get("arrival").bool(),
                json.get("reason").string());
    }
}
