package dev.muster.hub.protocol.internal;

import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.hub.protocol.ClusterStatus;
import java.util.List;
import java.util.Optional;

/** The answer to {@code GET /v1/cluster}. */
public record ClusterBody(String name, Optional<String> leader, List<ClusterStatus.Member> members)
        implements ClusterStatus {
    public record Member(String name, Optional<String> address, String role, Optional<Long> lag)
            implements ClusterStatus.Member {}

    @Override
    public String toJson() {
        List<?> trees = members.stream()
                .map(member -> Json.object(
                        "name", member.name(),
                        "address", member.address().orElse(null),
                        "role", member.role(),
                        "lag", member.lag().orElse(null)))
                .toList();
        return Json.text(Json.object("name", name, "leader", leader.orElse(null), "members", trees));
    }

    public static ClusterBody read(JsonValue json) {
        return new ClusterBody(
                json.get("name").string(),
                json.get("leader").optional(JsonValue::string),
                json.get("members")
                        .list(member -> new Member(
                                member.get("name").string(),
                                member.get("address").optional(JsonValue::string),
                                member.get("role").string(),
                                member.get("lag").optional(JsonValue::longValue))));
    }
}
