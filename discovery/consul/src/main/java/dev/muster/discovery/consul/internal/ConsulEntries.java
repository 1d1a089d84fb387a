package dev.muster.discovery.consul.internal;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.Lease;
import dev.muster.discovery.internal.json.Json;
import dev.muster.discovery.internal.json.JsonValue;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Endpoints as Consul's registrations and health entries. */
final class ConsulEntries {
    private ConsulEntries() {}

    static String checkId(ServiceId id) {
        return "service:" + id;
    }

    /** It names no status: a new check starts critical, and an existing one keeps its own. */
    static Object registration(ServiceId id, Lease lease, Duration reapAfter) {
        Endpoint endpoint = lease.endpoint();
        int weight = Math.max(1, endpoint.weight());
        return Json.object(
                "ID", id,
                "Name", lease.service(),
                "Address", endpoint.host(),
                "Port", endpoint.port(),
                "Weights", Json.object("Passing", weight, "Warning", weight),
                "Meta", ConsulMeta.of(endpoint),
                "Check",
                        Json.object(
                                "CheckID",
                                checkId(id),
                                "TTL",
                                lease.ttl().plusNanos(999_999).toMillis() + "ms",
                                "DeregisterCriticalServiceAfter",
                                reapAfter.toMillis() + "ms"));
    }

    /** As in Consul's DNS, a warning does not unlist. */
    static boolean isLive(JsonValue entry) {
        return statuses(entry).stream().allMatch(status -> status.equals("passing") || status.equals("warning"));
    }

    private static List<String> statuses(JsonValue entry) {
        return entry.get("Checks").listOrEmpty(check -> check.get("Status").string());
    }

    /** From 1.22 on, a service may have several named ports in place of one, and marks one as its default. */
    private static int port(JsonValue service) {
        return Stream.concat(
                        Stream.of(service),
                        service.get("Ports").listOrEmpty(port -> port).stream()
                                .filter(port -> port.get("Default")
                                        .optional(JsonValue::bool)
                                        .orElse(false)))
                .map(holder -> holder.get("Port").optional(JsonValue::intValue).orElse(0))
                .filter(port -> port != 0)
                .findFirst()
                .orElse(0);
    }

    /** Another program's id is unique only on its node, so the node's name goes before it. */
    static Endpoint endpoint(JsonValue entry) {
        JsonValue service = entry.get("Service");
        JsonValue node = entry.get("Node");
        String id = service.get("ID").string();
        String host = service.get("Address")
                .optional(JsonValue::string)
                .filter(address -> !address.isEmpty())
                .orElseGet(() -> node.get("Address").string());
        String state = statuses(entry).contains("warning") ? "Warning" : "Passing";
        Endpoint bare = Endpoint.of(host, port(service))
                .withWeight(service.get("Weights")
                        .optional(weights -> weights.get(state).intValue())
                        .orElse(1));
        Map<String, String> meta = service.get("Meta")
                .optional(pairs -> pairs.map(JsonValue::string))
                .orElse(Map.of());
        return ServiceId.parse(id)
                .map(own -> ConsulMeta.applyTo(bare.withId(own.endpoint()), meta))
                .orElseGet(
                        () -> bare.withId(node.get("Node").string() + "/" + id).withMetadata(meta));
    }
}
