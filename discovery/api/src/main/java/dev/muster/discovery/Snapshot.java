package dev.muster.discovery;

import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.text.Text;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The stored form of a {@link MemoryRegistry}. Every format ever released must stay readable. */
record Snapshot(long revision, List<Lease> leases) {
    private static final int FORMAT = 1;

    byte[] encode() {
        List<?> entries = leases.stream().map(Snapshot::tree).toList();
        return Json.bytes(Json.object("format", FORMAT, "revision", revision, "leases", entries));
    }

    private static Object tree(Lease lease) {
        Map<String, @Nullable Object> tree = Json.object("service", lease.service());
        tree.put("endpoint", DiscoveryJson.tree(lease.endpoint()));
        tree.put("ttl_ms", lease.ttl().toMillis());
        tree.put("token", lease.token());
        return tree;
    }

    static Snapshot decode(byte[] bytes) {
        try {
            JsonValue json = Json.parse(bytes);
            if (json.get("format").intValue() != FORMAT) {
                throw json.get("format").mustBe(FORMAT + " for this release");
            }
            List<Lease> leases = json.get("leases").list(Snapshot::readLease);
            Set<String> seen = new HashSet<>();
            for (Lease lease : leases) {
                if (!seen.add(lease.service() + "/" + lease.endpoint().id())) {
                    throw new MalformedException(lease.service() + " lists the id "
                            + Text.quote(lease.endpoint().id()) + " twice");
                }
            }
            return new Snapshot(json.get("revision").longValue(0, Long.MAX_VALUE / 2), leases);
        } catch (MalformedException e) {
            throw new MalformedException("not a registry snapshot: " + e.getMessage(), e);
        }
    }

    private static Lease readLease(JsonValue json) {
        // Elsewhere these have defaults, which here would hide a key that an edit has misspelt.
        for (String field : List.of("id", "weight", "metadata")) {
            if (!json.get("endpoint").get(field).isPresent()) {
                throw json.get("endpoint").get(field).mustBe("there");
            }
        }
        return Lease.of(
                json.get("service").string(),
                DiscoveryJson.readEndpoint(json.get("endpoint")),
                Duration.ofMillis(json.get("ttl_ms").longValue()),
                json.get("token").string());
    }
}
