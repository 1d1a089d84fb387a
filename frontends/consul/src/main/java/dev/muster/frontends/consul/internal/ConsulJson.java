package dev.muster.frontends.consul.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.muster.discovery.internal.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The objects in Consul's answers. */
record ConsulJson(String datacenter) {
    Map<String, @Nullable Object> self(String node) {
        return Json.object(
                "Config",
                        Json.object("Datacenter", datacenter, "NodeName", node, "NodeID", idOf(node), "Server", false),
                "Member", Json.object("Name", node, "Addr", node),
                "Meta", Map.of());
    }

    private static String idOf(String node) {
        return UUID.nameUUIDFromBytes(node.getBytes(UTF_8)).toString();
    }

    Map<String, @Nullable Object> node(String node) {
        return Json.object(
                "ID",
                idOf(node),
                "Node",
                node,
                "Address",
                node,
                "Datacenter",
                datacenter,
                "TaggedAddresses",
                Map.of(),
                "Meta",
                Map.of());
    }

    Map<String, @Nullable Object> health(Entry entry) {
        return Json.object("Node", node(entry.service().node()), "Service", service(entry), "Checks", checks(entry));
    }

    Map<String, @Nullable Object> service(Entry entry) {
        ServiceDefinition service = entry.service();
        return Json.object(
                "ID",
                service.id(),
                "Service",
                service.name(),
                "Tags",
                service.tags(),
                "Address",
                service.address(),
                "Meta",
                service.meta(),
                "Port",
                service.port(),
                "Weights",
                weights(entry),
                "EnableTagOverride",
                false);
    }

    private static Map<String, @Nullable Object> weights(Entry entry) {
        ServiceDefinition service = entry.service();
        boolean warns = service.status() == Status.WARNING;
        return Json.object(
                "Passing",
                warns ? service.passingWeight() : entry.weight(),
                "Warning",
                warns ? entry.weight() : service.warningWeight());
    }

    /** The flat form of the catalog's routes. */
    Map<String, @Nullable Object> catalog(Entry entry) {
        ServiceDefinition service = entry.service();
        return Json.object(
                "ID",
                idOf(service.node()),
                "Node",
                service.node(),
                "Address",
                service.node(),
                "Datacenter",
                datacenter,
                "TaggedAddresses",
                Map.of(),
                "NodeMeta",
                Map.of(),
                "ServiceKind",
                "",
                "ServiceID",
                service.id(),
                "ServiceName",
                service.name(),
                "ServiceTags",
                service.tags(),
                "ServiceAddress",
                service.address(),
                "ServiceWeights",
                weights(entry),
                "ServiceMeta",
                service.meta(),
                "ServicePort",
                service.port(),
                "ServiceEnableTagOverride",
                false);
    }

    /** There is always one, since Traefik notices that an endpoint has gone only by its checks. */
    List<Map<String, @Nullable Object>> checks(Entry entry) {
        ServiceDefinition service = entry.service();
        List<Map<String, @Nullable Object>> checks = new ArrayList<>();
        service.checks()
                .forEach(check -> checks.add(check(
                        service,
                        check.id(),
                        check.name(),
                        check.status(),
                        check.notes(),
                        check.output(),
                        check.type())));
        entry.cordon()
                .ifPresent(cordon -> checks.add(check(
                        service,
                        "_service_maintenance:" + service.id(),
                        "Service Maintenance Mode",
                        Status.CRITICAL,
                        requireNonNullElse(cordon.author().reason(), cordon.describe()),
                        "",
                        "maintenance")));
        if (checks.isEmpty()) {
            checks.add(check(service, "listed:" + service.id(), "Listed by Muster", Status.PASSING, "", "", ""));
        }
        return checks;
    }

    private static Map<String, @Nullable Object> check(
            ServiceDefinition service,
            String id,
            String name,
            Status status,
            String notes,
            String output,
            String type) {
        return Json.object(
                "Node",
                service.node(),
                "CheckID",
                id,
                "Name",
                name,
                "Status",
                status.toString(),
                "Notes",
                notes,
                "Output",
                output,
                "ServiceID",
                service.id(),
                "ServiceName",
                service.name(),
                "ServiceTags",
                service.tags(),
                "Type",
                type);
    }
}
