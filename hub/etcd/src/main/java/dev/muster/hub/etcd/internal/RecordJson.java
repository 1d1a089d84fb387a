package dev.muster.hub.etcd.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.internal.concurrent.Deadline;
import dev.muster.discovery.internal.json.DiscoveryJson;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import dev.muster.discovery.internal.registry.Rules;
import dev.muster.hub.protocol.internal.Wire;
import dev.muster.hub.server.spi.StoreRecord;
import dev.muster.node.PeerInfo;
import dev.muster.node.internal.Peers;
import dev.muster.node.internal.Uuids;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.json.JsonFactory;

/** The stored JSON: the Rust hub's record, with all that Muster adds under {@code muster}. */
final class RecordJson {
    private static final int FORMAT = 1;

    /** Adds {@code namespace}. Only a record outside the default one has it, so an older hub leaves just those out. */
    private static final int NAMESPACE_FORMAT = 2;

    /** The base protocol's TTL, for a record that a Rust hub wrote. */
    private static final Duration BASE_TTL = Duration.ofSeconds(30);

    /** These parsers allow deeper nesting than any hub can be set to accept. */
    private static final JsonFactory PARSERS = Json.factory(300);

    /** The services of the record that {@code op} wrote, since they were last changed. */
    record LaterServices(UUID op, Map<String, Endpoint> services) {}

    private RecordJson() {}

    static byte[] write(StoreRecord record) {
        Map<String, Json.Raw> extensions = new TreeMap<>();
        record.extensions().forEach((name, json) -> extensions.put(name, new Json.Raw(json)));
        Map<String, @Nullable Object> added = Json.object(
                "format", FORMAT,
                "ttl_ms", record.ttl().toMillis(),
                "attempt_key", record.attemptDigest().orElse(null),
                "attempt", record.attempt(),
                "plain_id", record.plainId().orElse(null),
                "services", tree(record.services()));
        if (!record.namespace().equals(Wire.DEFAULT_NAMESPACE)) {
            added.putAll(Json.object("format", NAMESPACE_FORMAT, "namespace", record.namespace()));
        }
        return Json.bytes(Json.object(
                "peer", Peers.tree(record.peer()),
                "op", record.op(),
                "epoch", record.epoch().orElse(null),
                "accepted", record.acceptedDigest().orElse(null),
                "pending", record.pendingDigest().orElse(null),
                "extensions", extensions,
                "pinned", record.isPinned(),
                "muster", added));
    }

    static StoreRecord readRecord(byte[] value) {
        JsonValue json = parse(value);
        PeerInfo peer = Peers.read(json.get("peer"));
        Optional<JsonValue> added = json.get("muster").optional(fields -> checkFormat(fields, NAMESPACE_FORMAT));
        Duration ttl = added.map(
                        fields -> Duration.ofMillis(fields.get("ttl_ms").longValue(0, Deadline.FOREVER.toMillis())))
                .orElse(BASE_TTL);
        StoreRecord.Builder record = StoreRecord.builder(peer, Uuids.read(json.get("op")), ttl)
                .epoch(json.get("epoch").optional(Uuids::read).orElse(null))
                .digests(text(json.get("accepted")), text(json.get("pending")))
                .extensions(json.get("extensions").map(JsonValue::toJson))
                .pinned(json.get("pinned").bool());
        if (added.isEmpty()) {
            List<String> names = json.get("extensions")
                    .get(Wire.SERVICES_EXTENSION)
                    .listOrEmpty(name -> name.parsed(Rules::checkService));
            return record.services(names.stream()
                            .distinct()
                            .collect(Collectors.toMap(name -> name, name -> Peers.endpoint(peer))))
                    .build();
        }
        JsonValue fields = added.get();
        if (fields.get("format").intValue() == NAMESPACE_FORMAT) {
            record.namespace(fields.get("namespace").parsed(Wire::checkNamespace));
        }
        return record.attempt(
                        text(fields.get("attempt_key")), fields.get("attempt").longValue())
                .plainId(text(fields.get("plain_id")))
                .services(services(fields))
                .build();
    }

    static byte[] write(LaterServices later) {
        return Json.bytes(Json.object("format", FORMAT, "op", later.op(), "services", tree(later.services())));
    }

    static LaterServices readServices(byte[] value) {
        JsonValue json = checkFormat(parse(value), FORMAT);
        return new LaterServices(Uuids.read(json.get("op")), services(json));
    }

    private static JsonValue parse(byte[] value) {
        return Json.read(() -> PARSERS.createParser(ObjectReadContext.empty(), value));
    }

    private static JsonValue checkFormat(JsonValue json, int latest) {
        if (json.get("format").longValue(1, Long.MAX_VALUE) > latest) {
            throw json.get("format").mustBe("at most " + latest + ", the latest that this release reads");
        }
        return json;
    }

    private static @Nullable String text(JsonValue json) {
        return json.optional(JsonValue::string).orElse(null);
    }

    private static Map<String, ?> tree(Map<String, Endpoint> services) {
        Map<String, Object> tree = new TreeMap<>();
        services.forEach((name, endpoint) -> tree.put(name, DiscoveryJson.tree(endpoint)));
        return tree;
    }

    private static Map<String, Endpoint> services(JsonValue json) {
        Map<String, Endpoint> services = json.get("services").map(DiscoveryJson::readEndpoint);
        services.keySet().forEach(Rules::checkService);
        return services;
    }
}
